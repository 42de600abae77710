#pragma once

#include <map>
#include <optional>

#include "format/gpu_records.hpp"
#include "record/topics/events.hpp"

namespace wavelens::record {

// One process's blocks of GPU memory. One that is freed is remembered until its addresses are used again.
class GpuBlocks {
 public:
  struct Call {
    uint64_t ticks = 0;
    EventOrigin origin;
  };
  struct Block {
    uint64_t address = 0;
    int64_t bytes = 0;
    std::optional<Call> made, freed;
    bool is_freed = false;
  };

  // A call and its change of memory share a link, and come in either order.
  void add_call(uint64_t link, const Call& call);
  void add_change(const ring::GpuWork& work);

  // The one that holds the address, or else has the nearest end. Null if there are none.
  const Block* nearest(uint64_t address) const;

 private:
  struct Half {
    std::optional<Call> call;
    std::optional<uint64_t> address;
    bool is_free = false;
  };

  void join(uint64_t link);

  std::map<uint64_t, Block> blocks_;  // by address
  std::map<uint64_t, Half> halves_;   // by link
};

}  // namespace wavelens::record
