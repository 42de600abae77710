#include "analysis/diff/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/render/short_name.hpp"
#include "analysis/render/wording.hpp"
#include "base/pair_ids.hpp"
#include "base/text.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis::diff {
namespace {

using Pair = std::array<Series, 2>;

void for_each_run(const Sides& sides, const auto& visit) {
  for (const Side side : {kBefore, kAfter}) {
    for (const Digest& digest : sides[side]) visit(digest, side);
  }
}

// Sums what one run has under each id, and then adds those sums to the series.
class Tally {
 public:
  void add(uint32_t id, const Amount& amount) {
    if (id >= present_.size()) present_.resize(id + 1);
    if (!present_[id]) present_[id].emplace();
    present_[id]->add(amount);
  }
  void end_run(Side side) {
    pairs_.resize(std::max(pairs_.size(), present_.size()));
    for (size_t id = 0; id < present_.size(); ++id) {
      if (present_[id]) pairs_[id][side].add(*present_[id]);
    }
    present_.clear();
  }
  Pair operator[](size_t id) const { return id < pairs_.size() ? pairs_[id] : Pair(); }
  size_t count_with_value() const {
    return std::ranges::count_if(pairs_,
                                 [](const Pair& pair) { return pair[0].sum != 0 || pair[1].sum != 0; });
  }

 private:
  std::vector<std::optional<Amount>> present_;
  std::vector<Pair> pairs_;
};

Change change_of(const Judge& judge, const Pair& pair, const Sides& sides) {
  return judge.compare(pair[kBefore], sides[kBefore].size(), pair[kAfter], sides[kAfter].size());
}

void rank(std::vector<Row>& rows, double (*size_of)(const Change&)) {
  std::ranges::stable_sort(rows, std::greater(), [&](const Row& row) { return size_of(row.change); });
}

std::vector<Row> rows_of(const Tally& tally, const std::vector<Name>& names, const Sides& sides) {
  const Judge judge(tally.count_with_value());
  std::vector<Row> rows;
  for (size_t id = 0; id < names.size(); ++id) {
    const Change change = change_of(judge, tally[id], sides);
    if (change.before != 0 || change.after != 0) rows.push_back({names[id], change});
  }
  rank(rows, [](const Change& change) { return std::abs(change.difference()); });
  return rows;
}

Matching match(const Sides& sides, std::map<std::string, Amount> Digest::*list) {
  Matching matching;
  for_each_run(sides, [&](const Digest& digest, Side side) {
    for (const auto& [name, amount] : digest.*list) matching.add({name}, side);
  });
  matching.settle();
  return matching;
}

std::vector<Row> compare_list(const Sides& sides, std::map<std::string, Amount> Digest::*list) {
  const Matching matching = match(sides, list);
  Tally tally;
  for_each_run(sides, [&](const Digest& digest, Side side) {
    for (const auto& [name, amount] : digest.*list) tally.add(matching.id_of({name}), amount);
    tally.end_run(side);
  });
  return rows_of(tally, matching.names(), sides);
}

// A counter that a run lacks was not counted, so it is no 0. Their units differ, so they go by relative
// change.
std::vector<Row> compare_counters(const Sides& sides) {
  const Matching kernels = match(sides, &Digest::kernels);
  std::map<std::pair<uint32_t, std::string>, Pair> pairs;
  for_each_run(sides, [&](const Digest& digest, Side side) {
    std::map<std::pair<uint32_t, std::string>, Digest::Readings> joined;
    for (const auto& [names, readings] : digest.counters) {
      Digest::Readings& all = joined[{kernels.id_of({names.first}), names.second}];
      all = {all.sum + readings.sum, all.count + readings.count};
    }
    for (const auto& [key, all] : joined) pairs[key][side].add({all.sum / all.count});
  });
  const Judge judge(pairs.size());
  std::vector<Row> rows;
  for (const auto& [key, pair] : pairs) {
    if (pair[kBefore].present == 0 || pair[kAfter].present == 0) continue;
    rows.push_back({{key.second, kernels.names()[key.first].text},
                    judge.compare(pair[kBefore], pair[kBefore].present, pair[kAfter], pair[kAfter].present)});
  }
  rank(rows, [](const Change& change) {
    return change.is_real()
               ? std::abs(change.difference()) / std::max(std::abs(change.before), std::abs(change.after))
               : 0;
  });
  return rows;
}

// Lays the runs' trees over one another.
class TreeJoiner {
 public:
  TreeJoiner(const Sides& sides, Comparison& out) : sides_(sides), out_(out) {
    for_each_run(sides, [&](const Digest& digest, Side side) {
      for (const Name& name : digest.functions) matching_.add(name, side);
    });
    matching_.settle();
    out.function_names = matching_.names();
    out.paths.resize(1);
    for_each_run(sides, [&](const Digest& digest, Side side) { add(digest, side); });
  }

  void finish() {
    const Judge judge(own_.count_with_value());
    for (size_t id = 0; id < out_.paths.size(); ++id) {
      out_.paths[id].own = change_of(judge, own_[id], sides_);
      out_.paths[id].inclusive = change_of(judge, inclusive_[id], sides_);
    }
    out_.functions = rows_of(of_function_, out_.function_names, sides_);
    out_.functions_inclusive = rows_of(below_function_, out_.function_names, sides_);
    for (const Side side : {kBefore, kAfter}) {
      double shared = 0;
      for (size_t id = 0; id < out_.function_names.size(); ++id)
        shared += below_function_[id][1 - side].present != 0 ? of_function_[id][side].sum : 0;
      if (const double total = inclusive_[0][side].sum; total > 0)
        out_.shared = std::max(out_.shared, shared / total);
    }
  }

 private:
  void add(const Digest& digest, Side side) {
    std::vector<uint32_t> functions;
    functions.reserve(digest.functions.size());
    for (const Name& name : digest.functions) functions.push_back(matching_.id_of(name));
    std::vector<uint32_t> paths(digest.nodes.size());
    std::vector<Amount> below(digest.nodes.size());
    for (size_t id = 1; id < paths.size(); ++id) {
      const Digest::Node& node = digest.nodes[id];
      const auto [path, is_new] =
          ids_.intern(paths[node.parent], functions[node.function], out_.paths.size());
      if (is_new) add_path(paths[node.parent], functions[node.function]);
      paths[id] = path;
    }
    for (size_t id = paths.size(); id-- > 1;) {
      const Digest::Node& node = digest.nodes[id];
      below[id].add(node.own);
      below[node.parent].add(below[id]);
      own_.add(paths[id], node.own);
      inclusive_.add(paths[id], below[id]);
      of_function_.add(functions[node.function], node.own);
      if (is_outermost_[paths[id]]) below_function_.add(functions[node.function], below[id]);
    }
    inclusive_.add(0, below[0]);
    for (Tally* tally : {&own_, &inclusive_, &of_function_, &below_function_}) tally->end_run(side);
  }

  void add_path(uint32_t parent, uint32_t function) {
    uint32_t above = parent;
    while (above != 0 && out_.paths[above].function != function) above = out_.paths[above].parent;
    is_outermost_.push_back(above == 0);
    out_.paths.push_back({parent, function});
  }

  const Sides& sides_;
  Comparison& out_;
  Matching matching_;
  PairIds ids_;
  std::vector<bool> is_outermost_{false};  // by path: its function is not also further out
  Tally own_;
  Tally inclusive_;
  Tally of_function_;
  Tally below_function_;
};

Change compare_totals(const Sides& sides, Amount (*amount_of)(const Digest&)) {
  Pair pair;
  for_each_run(sides, [&](const Digest& digest, Side side) { pair[side].add(amount_of(digest)); });
  return change_of(Judge(1), pair, sides);
}

// On the side where that is larger. Copies are named by their direction, which any two programs share.
double shared_kernel_time(const std::vector<Row>& kernels) {
  Change all;
  Change shared;
  for (const auto& [name, change] : kernels) {
    if (name.text.find(" to ") != std::string::npos || name.text == format::category::kMemset) continue;
    all = {all.before + change.before, all.after + change.after};
    if (change.before != 0 && change.after != 0)
      shared = {shared.before + change.before, shared.after + change.after};
  }
  return shared.before == 0 ? 0 : std::max(shared.before / all.before, shared.after / all.after);
}

// The module that has over half of the run to itself, if that is a program and no library.
std::string_view main_program(const Digest& digest) {
  std::map<std::string_view, double> by_module;
  for (const Digest::Node& node : std::span(digest.nodes).subspan(1))
    by_module[digest.functions[node.function].module] += node.own.value;
  const double half = digest.total().value / 2;
  for (const auto& [module, amount] : by_module) {
    if (amount > half && !module.starts_with('[') && module.find(".so") == std::string_view::npos)
      return module;
  }
  return {};
}

// Programs on a GPU all spend their CPU time in the same calls, so there the kernels decide.
bool have_anything_in_common(const Sides& sides, const Comparison& comparison) {
  constexpr double kLeastShare = 0.05;
  const auto has_kernels = [](const std::vector<Digest>& runs) { return !runs[0].kernels.empty(); };
  if (std::ranges::all_of(sides, has_kernels))
    return sides[kBefore][0].lacks_kernel_times || sides[kAfter][0].lacks_kernel_times ||
           shared_kernel_time(comparison.kernels) >= kLeastShare;
  // One hot function may have been replaced by another, in the same program or under the same callers.
  const std::string_view program = main_program(sides[kBefore][0]);
  if (!program.empty() && program == main_program(sides[kAfter][0])) return true;
  const auto is_main_caller = [&](const Row& row) {
    return row.change.before > comparison.total.before / 2 && row.change.after > comparison.total.after / 2 &&
           row.name.text != "main" && !row.name.text.starts_with('[');
  };
  return comparison.shared >= kLeastShare ||
         std::ranges::any_of(comparison.functions_inclusive, is_main_caller);
}

}  // namespace

std::string Comparison::path_text(uint32_t path) const {
  std::vector<std::string_view> names;
  for (; path != 0; path = paths[path].parent) names.push_back(function_names[paths[path].function].text);
  return fmt::format("{}", fmt::join(names.rbegin(), names.rend(), render::kArrow));
}

Comparison compare(const Sides& sides) {
  Comparison comparison{compare_totals(sides, [](const Digest& digest) { return Amount{digest.wall_ns}; }),
                        // A thread's clock gives its CPU time exactly, however few the samples.
                        compare_totals(sides, [](const Digest& digest) {
                          return digest.metric.name == format::kCpuTime ? Amount{digest.total().value}
                                                                        : digest.total();
                        })};
  TreeJoiner(sides, comparison).finish();
  comparison.kernels = compare_list(sides, &Digest::kernels);
  comparison.counters = compare_counters(sides);
  comparison.regions = compare_list(sides, &Digest::regions);
  return comparison;
}

std::vector<std::string> doubts_about(const Sides& sides, const Comparison& comparison) {
  constexpr int64_t kFewSamples = 100;
  std::vector<std::string> doubts;
  std::array<std::optional<int64_t>, 2> samples;
  for_each_run(sides, [&](const Digest& digest, Side side) {
    if (digest.samples) samples[side] = samples[side].value_or(0) + *digest.samples;
    if (!digest.extent.empty())
      doubts.push_back(fmt::format("Part of {} was recorded: {}.", printable(digest.title), digest.extent));
    if (digest.is_measured_in_part) {
      doubts.push_back(fmt::format("{} lacks the {} of what was sampled from outside.",
                                   printable(digest.title), digest.metric.name));
    }
    if (!digest.ending.empty())
      doubts.push_back(fmt::format("{} ended with {}.", printable(digest.title), digest.ending));
  });
  const int64_t fewest = std::min(samples[kBefore].value_or(INT64_MAX), samples[kAfter].value_or(INT64_MAX));
  if (fewest < kFewSamples) {
    doubts.push_back(
        fmt::format("One side has only {}, which is too few to judge functions by. Record for longer, raise "
                    "-F, or give more runs.",
                    render::grouped(fewest, "sample")));
  } else if (!have_anything_in_common(sides, comparison)) {
    doubts.emplace_back(
        "The runs have next to nothing in common: under 5% of the time of their kernels, or else of their "
        "functions, is in the same ones. Are they of the same program?");
  }
  return doubts;
}

void divide(Digest& digest, double divisor) {
  const auto shrink = [&](Amount& amount) {
    amount = {amount.value / divisor, amount.variance / (divisor * divisor)};
  };
  for (Digest::Node& node : digest.nodes) shrink(node.own);
  for (auto& [name, amount] : digest.kernels) shrink(amount);
  for (auto& [name, amount] : digest.regions) shrink(amount);
}

}  // namespace wavelens::analysis::diff
