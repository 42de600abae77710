#pragma once

#include <string_view>
#include <vector>

#include "format/faults.hpp"
#include "format/vocabulary.hpp"
#include "import/faults/gpu_fault.hpp"

namespace wavelens::importers {

// Says what format/faults.hpp describes, for the recorder and the importers alike.
class FaultWriter {
 public:
  using Values = std::vector<std::pair<std::string_view, int64_t>>;

  // `last_id` is the process's.
  explicit FaultWriter(int64_t& last_id) : last_id_(last_id) {}
  FaultWriter(const FaultWriter&) = delete;
  FaultWriter& operator=(const FaultWriter&) = delete;
  virtual ~FaultWriter() = default;

  // A fault's sites may come before it.
  int64_t new_id() { return ++last_id_; }
  void add_fault(int64_t id, format::FaultKind kind, std::string_view reason, Values values = {},
                 format::StackId stack = 0);
  // Returns its id.
  int64_t add_site(int64_t fault, format::SiteKind kind, std::string_view name, format::StackId stack,
                   Values values = {});

  // With its waves. It is a hang if nothing says that it faulted.
  int64_t add_gpu_fault(const GpuFault& state);
  void add_waves(int64_t fault, const GpuFault& state);

 private:
  virtual format::StackId add_frame(format::StackId parent, const CodeFrame& frame,
                                    std::string_view module) = 0;
  virtual void add_span(std::string_view category, std::string_view name, format::StackId stack,
                        const Values& values) = 0;
  virtual void add_loss(const format::Loss& loss) = 0;

  void add_detail(int64_t site, std::string_view title, std::string_view text);

  int64_t& last_id_;
};

}  // namespace wavelens::importers
