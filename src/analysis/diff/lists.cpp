#include "analysis/diff/lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/render/wording.hpp"
#include "base/error.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis::diff {
namespace {

constexpr std::string_view kRunTime = "run_time";

// `row_at` is asked only for those that stay.
void fill(List& list, size_t count, const auto& change_at, const auto& row_at, const ListRequest& request) {
  for (size_t i = 0; i < count; ++i) {
    if (!request.has_noise && !change_at(i).is_real()) {
      ++list.unchanged;
    } else if (list.rows.size() < request.most_rows) {
      list.rows.push_back(row_at(i));
    } else {
      ++list.further_changes;
    }
  }
}

List list_of(List list, const std::vector<Row>& rows, const ListRequest& request) {
  fill(
      list, rows.size(), [&](size_t i) { return rows[i].change; }, [&](size_t i) { return rows[i]; },
      request);
  return list;
}

List path_list(List list, const Comparison& comparison, const ListRequest& request) {
  const auto change_of = [&](uint32_t path) {
    return request.is_inclusive ? comparison.paths[path].inclusive : comparison.paths[path].own;
  };
  std::vector<uint32_t> order;
  for (uint32_t path = 1; path < comparison.paths.size(); ++path) {
    if (change_of(path).before != 0 || change_of(path).after != 0) order.push_back(path);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](uint32_t path) { return std::abs(change_of(path).difference()); });
  fill(
      list, order.size(), [&](size_t i) { return change_of(order[i]); },
      [&](size_t i) {
        return Row{{comparison.path_text(order[i])}, change_of(order[i])};
      },
      request);
  return list;
}

double usual_size(const std::vector<Digest>& runs, size_t Digest::*size) {
  std::vector<size_t> sizes;
  sizes.reserve(runs.size());
  for (const Digest& run : runs) sizes.push_back(std::max<size_t>(run.*size, 1));
  std::ranges::sort(sizes);
  return static_cast<double>(sizes[sizes.size() / 2]);
}

}  // namespace

Scaling find_scaling(const Sides& sides, bool is_weak) {
  for (const auto& [size, workers] : {std::pair{&Digest::ranks, "rank"}, {&Digest::threads, "thread"}}) {
    const std::array sizes = {usual_size(sides[kBefore], size), usual_size(sides[kAfter], size)};
    if (sizes[kBefore] != sizes[kAfter]) return {is_weak, sizes, workers};
  }
  throw Error("the runs have the same numbers of ranks and of working threads",
              "Give their sizes, as in --sizes 4,16, or leave out --scaling.");
}

const List* Result::total_of(std::string_view name) const {
  const auto found =
      std::ranges::find_if(totals, [&](const List& total) { return total.rows[0].name.text == name; });
  return found == totals.end() ? nullptr : &*found;
}

std::optional<double> Result::efficiency() const {
  const List* length = total_of(kRunTime);
  if (!scaling || length == nullptr) return std::nullopt;
  const Change& wall = length->rows[0].change;
  return 100 * wall.before / wall.after *
         (scaling->is_weak ? 1 : scaling->sizes[kBefore] / scaling->sizes[kAfter]);
}

std::optional<double> Result::loss(const List& list, const Row& row) const {
  const List* of_metric = total_of(metric.name);
  const double total = of_metric == nullptr ? 0 : of_metric->rows[0].change.after;
  const bool is_of_metric = list.name == "functions" || list.name == "paths" || &list == of_metric;
  return scaling && is_of_metric && total > 0 ? std::optional(100 * row.change.difference() / total)
                                              : std::nullopt;
}

Result make_result(Sides sides, const ListRequest& request, const std::optional<Scaling>& scaling) {
  if (scaling && scaling->sizes[kBefore] > scaling->sizes[kAfter])
    throw UsageError("--scaling goes from the smaller run to the larger", "Name them in that order.");
  Result result{.metric = sides[kAfter][0].metric, .scaling = scaling};
  for (const Side side : {kBefore, kAfter}) {
    for (Digest& digest : sides[side]) {
      result.runs[side].push_back(digest.title);
      if (scaling && scaling->is_weak) divide(digest, scaling->sizes[side]);
    }
  }
  Comparison comparison = compare(sides);
  const auto lacks_times = [](const std::vector<Digest>& runs) {
    return std::ranges::any_of(runs, &Digest::lacks_kernel_times);
  };
  const bool has_kernel_times = std::ranges::none_of(sides, lacks_times);
  result.doubts = doubts_about(sides, comparison);
  if (!has_kernel_times) {
    result.doubts.emplace_back("A run does not have its kernels' times, so those are not compared.");
    comparison.kernels.clear();
  }
  const bool has_metric = has_kernel_times || !result.metric.is_gpu_time();
  const std::string& unit = result.metric.unit;
  const std::string metric =
      render::metric_text(result.metric) + (scaling && scaling->is_weak ? " per " + scaling->workers : "");
  if (comparison.wall.before > 0 && comparison.wall.after > 0)
    result.totals.push_back(
        {"totals", "Length of the run", "", "ns", {{{std::string(kRunTime)}, comparison.wall}}});
  if (has_metric)
    result.totals.push_back(
        {"totals", "Total " + metric, "", unit, {{{result.metric.name}, comparison.total}}});

  if (!has_metric) {
    comparison.functions = comparison.functions_inclusive = {};
    comparison.paths.clear();
  }
  const std::string kind = (request.is_inclusive ? "inclusive " : "exclusive ") + metric;
  const auto wants = [&](std::string_view name) { return request.only.empty() || request.only == name; };
  const auto add = [&](List list, const std::vector<Row>& rows) {
    if (wants(list.name)) result.lists.push_back(list_of(std::move(list), rows, request));
  };
  add({"functions", "Functions, by " + kind, "function", unit},
      request.is_inclusive ? comparison.functions_inclusive : comparison.functions);
  if (wants("paths"))
    result.lists.push_back(
        path_list({"paths", "Call paths, by " + kind, "call path", unit}, comparison, request));
  add({"kernels", "Kernels and copies, by GPU time", "kernel", "ns"}, comparison.kernels);
  add({"counters", "Kernels' counters, as means over launches", "counter", ""}, comparison.counters);
  add({"regions", "Regions, by wall time", "region", "ns"}, comparison.regions);
  return result;
}

}  // namespace wavelens::analysis::diff
