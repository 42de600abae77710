#pragma once

#include "probes/gpu/delivery.hpp"

namespace wavelens::gpu {

// What a call asked a device to do, kept until its times are known.
struct Command {
  enum class Kind : uint8_t { kNone, kKernel, kCopy, kFill };

  static Command kernel(std::string_view name) { return {.kind = Kind::kKernel, .name = name}; }
  static Command fill(int64_t bytes) { return {.kind = Kind::kFill, .bytes = bytes}; }
  static Command copy(Direction direction, int64_t bytes, HostMemory host = HostMemory::kUnknownOrNone) {
    return {Kind::kCopy, direction, host, bytes};
  }

  void deliver(Delivery& delivery, const Work& work) const {
    if (kind == Kind::kKernel) delivery.add_kernel(work, name, launch);
    if (kind == Kind::kCopy) delivery.add_copy(work, direction, bytes, host);
    if (kind == Kind::kFill) delivery.add_memset(work, bytes);
  }

  Kind kind = Kind::kNone;
  Direction direction = Direction::kUnknown;
  HostMemory host = HostMemory::kUnknownOrNone;
  int64_t bytes = -1;
  std::string_view name;  // from a NamePool
  Launch launch;
};

constexpr Direction direction_of(bool is_from_host, bool is_to_host) {
  if (is_from_host) return is_to_host ? Direction::kInHost : Direction::kToDevice;
  return is_to_host ? Direction::kToHost : Direction::kInDevice;
}

}  // namespace wavelens::gpu
