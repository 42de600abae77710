// A comparison as it is shown: lists whose rows all have the same columns.
#pragma once

#include <optional>

#include "analysis/diff/comparison.hpp"
#include "analysis/diff/gate.hpp"

namespace wavelens::analysis::diff {

constexpr std::string_view kListNames[] = {"functions", "paths", "kernels", "counters", "regions"};

struct Scaling {
  bool is_weak = false;
  std::array<double, 2> sizes{};  // by Side
  std::string workers;            // "rank" or "thread"
};

// By ranks if their numbers differ, and otherwise by threads. Throws Error if those are the same too.
Scaling find_scaling(const Sides& sides, bool is_weak);

struct ListRequest {
  std::string_view only;  // one of kListNames, or empty for all
  size_t most_rows = SIZE_MAX;
  bool has_noise = true;  // rows that did not change beyond their margins
  bool is_inclusive = false;
};

struct List {
  std::string_view name;
  std::string title;
  std::string noun;  // of a row
  std::string unit;
  std::vector<Row> rows;
  int64_t further_changes = 0;
  int64_t unchanged = 0;  // left out as noise, or as the same
};

struct Result {
  std::array<std::vector<std::string>, 2> runs;
  Metric metric;
  std::vector<List> totals;  // one row each, since their units differ
  std::vector<List> lists;
  std::vector<std::string> doubts;
  std::optional<Scaling> scaling;
  std::optional<JudgedGate> gate;

  const List* total_of(std::string_view name) const;  // null if it is not known
  // With a scaling: of 100, from the lengths of the runs.
  std::optional<double> efficiency() const;
  // With a scaling: a row's growth, as a percentage of the metric's total afterwards.
  std::optional<double> loss(const List& list, const Row& row) const;
};

// Under weak scaling the values are for one worker.
Result make_result(Sides sides, const ListRequest& request, const std::optional<Scaling>& scaling);

}  // namespace wavelens::analysis::diff
