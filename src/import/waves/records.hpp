// What a thread trace tells, whether it comes from JSON or from the decoder. Times are shader cycles.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace wavelens::importers::waves {

// These bounds keep every sum within 64 bits.
inline int64_t as_time(int64_t cycles) {
  return std::clamp<int64_t>(cycles, 0, int64_t{1} << 52);
}
inline int64_t as_length(int64_t cycles) {
  return std::clamp<int64_t>(cycles, 0, INT32_MAX);
}

struct CodeAddress {
  int64_t object = 0;
  int64_t address = -1;

  auto operator<=>(const CodeAddress&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Slot {
  int64_t engine = 0;
  int64_t unit = 0;
  int64_t simd = 0;
  int64_t slot = 0;

  auto operator<=>(const Slot&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Step {
  int64_t time = 0;
  int64_t category = 0;  // AMD's number
  int64_t stall = 0;
  int64_t duration = 0;
  uint32_t line = 0;  // in the Listing
};

struct Stretch {
  int64_t state = 0;  // AMD's number
  int64_t duration = 0;
};

struct Wave {
  Slot slot;
  int64_t begin = 0;
  int64_t end = 0;
  std::vector<Step> steps;
  std::vector<Stretch> states;  // one after another, from its beginning
};

// A wave began or ended. This is known of all compute units, and not just of the traced one.
struct SlotChange {
  Slot slot;
  int64_t time = 0;
  bool is_beginning = false;
  uint32_t kernel = 0;  // a string
};

// Four counters, which are the first four or, in bank 1, the next.
struct Reading {
  int64_t engine = 0;
  int64_t unit = 0;
  int64_t bank = 0;
  int64_t time = 0;
  int64_t counts[4] = {};
};

}  // namespace wavelens::importers::waves
