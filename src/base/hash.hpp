#pragma once

#include <cstddef>
#include <cstdint>

namespace wavelens {

// Spreads every input bit over the result. Tables sized to a power of two need that: addresses and packed ids
// differ in few bits, and std::hash passes integers through unchanged.
constexpr uint64_t mix_bits(uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15;
  value = (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9;
  return value ^ (value >> 32);
}

struct MixedHash {
  size_t operator()(uint64_t value) const { return mix_bits(value); }
};

}  // namespace wavelens
