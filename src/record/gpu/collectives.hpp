#pragma once

#include <vector>

#include "base/recent_map.hpp"
#include "format/collective_records.hpp"
#include "record/process_batch.hpp"

namespace wavelens::record {

// Gives the calls of NCCL and RCCL, and the kernels that they launch, the values by which ranks are matched.
// A thread tells of a call as it returns, so a launch comes before the call that it was made in.
class GpuCollectives {
 public:
  explicit GpuCollectives(format::BatchBuilder& builder) : builder_(builder) {}

  void add_launch(uint32_t thread, uint64_t start_ticks, uint64_t link);
  void add_call(uint32_t thread, uint64_t start_ticks, const ring::CollectiveCall& call);
  bool knows_launch(uint64_t link) { return by_launch_.get(link).communicator != 0; }

  // These are for the span that was last added.
  void label_call(const ring::CollectiveCall& call);
  void label_kernel(uint64_t link);

 private:
  struct Launch {
    uint64_t start_ticks = 0;
    uint64_t link = 0;
  };

  void label(const ring::Collective& collective, std::string_view role);

  format::BatchBuilder& builder_;
  std::vector<Launch> last_launches_;  // by thread
  RecentMap<ring::Collective> by_launch_{size_t{1} << 16};
};

}  // namespace wavelens::record
