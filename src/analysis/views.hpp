// Every view that a report can show.
#pragma once

#include <span>
#include <string_view>

#include "analysis/sheets/sheets.hpp"

namespace wavelens::analysis {

// Those that are not sheets, and have code of their own in views/ and render/.
namespace views {
constexpr std::string_view kSummary = "summary";
constexpr std::string_view kTopDown = "top-down";
constexpr std::string_view kBottomUp = "bottom-up";
constexpr std::string_view kFlat = "flat";
constexpr std::string_view kLines = "lines";
constexpr std::string_view kThreads = "threads";
constexpr std::string_view kKernels = "kernels";
}  // namespace views

struct View {
  enum Options : uint8_t { kMetric = 1, kSort = 2, kDepth = 4, kAcross = 8, kWave = 16 };

  std::string_view name;
  std::string_view purpose;
  uint8_t options = 0;  // those that apply to it
  Limits for_reading;   // what keeps its text to a screen or two; each list of a sheet has this much
  const SheetView* sheet = nullptr;
};

std::span<const View> all_views();

// Throws UsageError if there is none of that name.
const View& find_view(std::string_view name);

}  // namespace wavelens::analysis
