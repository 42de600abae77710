#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "unwind/memory.hpp"

namespace wavelens::record {

// Returns how many bytes there were, or 0 with errno set.
size_t copy_remote_memory(uint32_t tid, uint64_t address, std::span<uint8_t> out);

// Another process's memory, for the reading of one stack. What it has read once it does not read again.
class RemoteMemory final : public unwind::Memory {
 public:
  // Forgets all. `tid` is any live thread of the process, and `stack` a copy of what was at `sp`, if there is
  // one.
  void begin(uint32_t tid, uint64_t sp = 0, std::span<const uint8_t> stack = {});

  bool read(uint64_t address, void* out, size_t size) override;

  // Whether a read since begin() has been refused, or has found the thread gone.
  bool has_ended() const { return has_ended_; }
  bool was_refused() const { return was_refused_; }

 private:
  static constexpr uint64_t kLineBytes = 4096;  // no page is smaller, so a line is all there or not at all

  struct Line {
    uint64_t address = 0;
    std::array<uint8_t, kLineBytes> bytes;
  };

  const Line* line_at(uint64_t address);

  uint32_t tid_ = 0;
  uint64_t stack_start_ = 0;
  std::span<const uint8_t> stack_;
  std::vector<Line> lines_ = std::vector<Line>(16);
  size_t lines_read_ = 0;
  bool was_refused_ = false;
  bool has_ended_ = false;
};

}  // namespace wavelens::record
