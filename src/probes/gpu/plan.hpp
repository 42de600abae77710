#pragma once

#include <cstdint>
#include <string_view>

#include "format/gpu_plan.hpp"

namespace wavelens::gpu {

// What the recorder asked to have measured: see format/gpu_plan.hpp.
class Plan {
 public:
  // It keeps a copy for good. False if there is no text, or no memory.
  bool read(const char* text);

  // Calls `visit(value)` for each line with the key. The value ends in a zero byte.
  template <class Visit>
  void for_each(std::string_view key, Visit visit) const {
    for (const char* at = lines_; at < end_;) {
      const std::string_view line(at);
      if (line.size() > key.size() && line.starts_with(key) && line[key.size()] == ' ')
        visit(at + key.size() + 1);
      at += line.size() + 1;
    }
  }

  bool has(std::string_view key) const;
  uint64_t number(std::string_view key, uint64_t if_absent = 0) const;

 private:
  const char* lines_ = nullptr;
  const char* end_ = nullptr;
};

constexpr char kNoPlanReason[] =
    "nothing was measured inside a process's kernels, because it had lost the variable WAVELENS_GPU_PLAN";
constexpr char kNoPlanRemedy[] = "Have the program pass that on to its children, or name fewer counters.";

}  // namespace wavelens::gpu
