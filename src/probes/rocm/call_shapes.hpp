// What a HIP, HSA or RCCL call does, and where its arguments are. Both go by its name, since the SDK's
// numbers for calls change between releases.
#pragma once

#include <cstdint>
#include <string_view>

#include "probes/gpu/work.hpp"

namespace wavelens::rocm {

enum class Role : uint8_t {
  kDetail,  // recorded only on request
  kLaunch,
  kGraphLaunch,
  kCopy,
  kMemset,
  kWait,
  kManagement,
  kPinnedAllocation,  // `target` is where the address goes
  kManagedAllocation,
  kPinning,  // `target` is the address, as it is for the next
  kRelease,
  kPoolAllocation,  // HSA's own, under all of HIP's
  kPoolRelease,
  kCollective,
  kCommunicator,  // it makes or ends one, or starts a group: always followed, but recorded as a detail
};

Role role_of(std::string_view name);

// Offsets among the arguments, or kNone.
struct Shape {
  static constexpr int kNone = -1;

  std::string_view name;
  int target = kNone;
  int source = kNone;
  int count = kNone;
  int rows = kNone;
  int copy_kind = kNone;
  int data_type = kNone;
  int communicator = kNone;
  int ranks = kNone;
  int unique_id = kNone;
  int colour = kNone;
  int unit = 1;
  gpu::Direction direction = gpu::Direction::kUnknown;
};

// One with no offsets, if the call's arguments are of no interest.
const Shape& shape_of(std::string_view name);

class Arguments {
 public:
  Arguments(const Shape& shape, const void* payload) : shape_(shape), payload_(payload) {}

  // 0 if there is none.
  uint64_t target() const;
  uint64_t source() const;
  uint64_t communicator() const;
  int32_t ranks() const;
  int32_t colour() const;
  std::string_view unique_id() const;  // empty if there is none
  // -1 if they are not known.
  int64_t bytes() const;
  gpu::Direction direction() const;

 private:
  template <class Word>
  Word word(int offset, Word otherwise) const;

  const Shape& shape_;
  const void* payload_;
};

}  // namespace wavelens::rocm
