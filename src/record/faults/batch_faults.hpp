#pragma once

#include "import/faults/fault_writer.hpp"
#include "record/process_batch.hpp"

namespace wavelens::record {

// Writes what belongs to one moment into a process's present batch.
class BatchFaults final : public importers::FaultWriter {
 public:
  BatchFaults(ProcessBatch& out, uint64_t ticks)
      : FaultWriter(out.fault_count), out_(out), ticks_(ticks), track_(out.process_track()) {}

  // An empty path becomes a label that says so.
  void add_thread(int64_t fault, const format::Track& thread, std::string_view state, const Path& path,
                  bool is_culprit = false);
  // One that a call made.
  struct Call {
    uint32_t track;  // in the batch
    uint64_t ticks;
    KeptPath path;
  };
  void add_call_site(int64_t fault, format::SiteKind kind, std::string_view name, const Call& call,
                     Values values);

 private:
  format::StackId add_frame(format::StackId parent, const importers::CodeFrame& frame,
                            std::string_view module) override;
  void add_span(std::string_view category, std::string_view name, format::StackId stack,
                const Values& values) override;
  void add_loss(const format::Loss& loss) override { out_.builder.add_loss(loss); }

  ProcessBatch& out_;
  uint64_t ticks_;
  uint32_t track_;
};

}  // namespace wavelens::record
