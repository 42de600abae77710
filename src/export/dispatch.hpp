// A kernel in the terms of AMD's tools.
#pragma once

#include <array>

#include "analysis/selection.hpp"

namespace wavelens::exporters {

// Their formats cannot say "unknown". So a size that the run lacks is 0, or 1 beside a known one.
struct Dispatch {
  explicit Dispatch(const analysis::SpanValues& values);

  std::array<int64_t, 3> workgroup{};
  std::array<int64_t, 3> grid{};  // in work-items
  int64_t registers = 0;
  int64_t scalar_registers = 0;
  int64_t shared_bytes = 0;
  int64_t scratch_bytes = 0;
  bool has_unknowns = false;
};

// Whether a Dispatch holds the span value of that name.
bool is_in_dispatch(std::string_view name);

}  // namespace wavelens::exporters
