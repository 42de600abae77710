#include "analysis/code/listing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/code/draft.hpp"
#include "base/text.hpp"
#include "format/stalls.hpp"
#include "model/numbers.hpp"
#include "model/path_builder.hpp"

namespace wavelens::analysis {
namespace {

namespace metric = format::instruction_metric;
using format::ControlFlow;
constexpr int32_t kNone = Listing::kNone;

std::string_view unit_of(const model::Run& run, std::string_view name) {
  if (const std::optional<model::MetricId> id = run.find_metric(name)) return run.metrics[*id].unit;
  return name == metric::kLatency || name == metric::kStall || name == metric::kIdle ? "cycles" : "count";
}

// The main one, then a thread trace's, and then the others from the largest down.
std::vector<Listing::Metric> metrics_of(const model::Run& run, const Draft& draft, std::string_view main) {
  std::map<std::string_view, int64_t> totals{{main, 0}};
  for (const Draft::Instruction& each : draft.instructions) {
    for (const auto& [name, value] : each.values) model::add_to(totals[run.strings[name]], value);
  }
  std::vector<Listing::Metric> metrics;
  metrics.reserve(totals.size());
  for (const auto& [name, total] : totals) metrics.push_back({name, unit_of(run, name)});
  const std::string_view first[] = {main, metric::kHits, metric::kLatency, metric::kStall, metric::kIdle};
  std::ranges::stable_sort(metrics, {}, [&](const Listing::Metric& each) {
    return std::pair(std::ranges::find(first, each.name) - first, ~totals[each.name]);
  });
  return metrics;
}

class Builder {
 public:
  Builder(const model::Run& run, Draft draft, Listing& listing)
      : run_(run), draft_(std::move(draft)), listing_(listing) {
    listing.metrics = metrics_of(run, draft_, listing.function.metric);
    listing.total = no_costs();
    listing.notes = std::move(draft_.notes);
    add_lines();
    add_loops();
    for (const Draft::Instruction& each : draft_.instructions) add_instruction(each);
  }

 private:
  using LineKey = std::pair<std::string_view, uint32_t>;

  Listing::Costs no_costs() const { return {std::vector<int64_t>(listing_.metrics.size())}; }

  Listing::Costs costs_of(const Draft::Instruction& instruction) const {
    Listing::Costs costs = no_costs();
    for (const auto& [name, value] : instruction.values) {
      const auto found = std::ranges::find(listing_.metrics, run_.strings[name], &Listing::Metric::name);
      costs.own[found - listing_.metrics.begin()] = value;
    }
    costs.in_calls = instruction.in_calls;
    return costs;
  }

  // The function's own file comes first, and then the others by cost.
  void add_lines() {
    std::map<LineKey, std::string_view> functions;
    std::map<std::string_view, std::pair<bool, int64_t>> ranks;
    for (const Draft::Instruction& each : draft_.instructions) {
      const Listing::Costs costs = costs_of(each);
      for (const format::NamedFrame& frame : each.frames) {
        if (frame.line == 0) continue;
        functions.try_emplace({frame.file, frame.line}, frame.function);
        ranks[frame.file].first |= &frame == each.frames.data();
        model::add_to(ranks[frame.file].second, model::saturating_sum(costs.own[0], costs.in_calls));
      }
    }
    for (const auto& [key, function] : functions)
      listing_.lines.push_back({function, key.first, key.second, text_of(key), no_costs()});
    std::ranges::stable_sort(listing_.lines, std::greater(),
                             [&](const Listing::Line& line) { return ranks[line.file]; });
    for (int32_t id = 0; const Listing::Line& line : listing_.lines)
      line_ids_[{line.file, line.number}] = id++;
  }

  std::string_view text_of(const LineKey& line) {
    const auto [entry, is_new] = texts_.try_emplace(line.first);
    const auto source = run_.sources.find(run_.strings.find(line.first).value_or(0));
    if (is_new && source != run_.sources.end()) entry->second = split(source->second, '\n');
    return line.second <= entry->second.size() ? entry->second[line.second - 1] : "";
  }

  void add_loops() {
    std::map<std::vector<uint64_t>, format::NamedLoop> by_path;
    for (const Draft::Instruction& each : draft_.instructions) {
      std::vector<uint64_t> path;
      for (const format::NamedLoop& loop : each.loops) {
        path.push_back(loop.header);
        by_path.try_emplace(path, loop);
      }
    }
    for (const auto& [path, loop] : by_path) {
      const int32_t parent = path.size() == 1 ? kNone : loop_ids_[path[path.size() - 2]];
      loop_ids_[loop.header] = static_cast<int32_t>(listing_.loops.size());
      listing_.loops.push_back({loop.header, parent, static_cast<int32_t>(path.size() - 1),
                                model::loop_name(loop), loop.file, loop.line, 0, no_costs()});
    }
  }

  int32_t target_of(const format::Disassembly& code) const {
    if (code.flow != ControlFlow::kJump && code.flow != ControlFlow::kBranch) return kNone;
    const std::vector<Draft::Instruction>& all = draft_.instructions;
    const auto found = std::ranges::lower_bound(
        all, code.target, {}, [](const Draft::Instruction& each) { return each.code.address; });
    return found != all.end() && found->code.address == code.target
               ? static_cast<int32_t>(found - all.begin())
               : kNone;
  }

  void add_instruction(const Draft::Instruction& drafted) {
    const auto id = static_cast<int32_t>(listing_.instructions.size());
    Listing::Instruction& added = listing_.instructions.emplace_back(
        Listing::Instruction{.address = drafted.has_address ? static_cast<int64_t>(drafted.code.address) : -1,
                             .text = drafted.code.text,
                             .flow = drafted.code.flow,
                             .target = target_of(drafted.code),
                             .costs = costs_of(drafted)});
    if (added.target != kNone && added.text.find("0x") == std::string::npos)
      added.text += fmt::format(" <{:#x}>", drafted.code.target);
    listing_.total.add(added.costs);
    for (const format::NamedLoop& loop : drafted.loops) {
      added.loop = loop_ids_[loop.header];
      listing_.loops[added.loop].costs.add(added.costs);
      ++listing_.loops[added.loop].instructions;
    }
    const auto weight = [&](int32_t index) {
      const Listing::Costs& costs = listing_.instructions[index].costs;
      return model::saturating_sum(costs.own[0], costs.in_calls);
    };
    for (const format::NamedFrame& frame : drafted.frames) {
      if (frame.line == 0) continue;
      const int32_t line_id = line_ids_[{frame.file, frame.line}];
      Listing::Line& line = listing_.lines[line_id];
      if (std::ranges::find(added.lines, line_id) == added.lines.end()) line.costs.add(added.costs);
      if (line.hottest == kNone || weight(id) > weight(line.hottest)) line.hottest = id;
      added.lines.push_back(line_id);
    }
  }

  const model::Run& run_;
  Draft draft_;
  Listing& listing_;
  std::map<LineKey, int32_t> line_ids_;
  std::map<uint64_t, int32_t> loop_ids_;
  std::map<std::string_view, std::vector<std::string_view>> texts_;
};

// Short arrows lie innermost, so that few cross. Those that go back come first, as they make the loops.
void choose_lanes(std::vector<Listing::Instruction>& instructions) {
  std::vector<int32_t> branches;
  for (int32_t id = 0; id < std::ssize(instructions); ++id) {
    if (instructions[id].target != kNone && instructions[id].target != id) branches.push_back(id);
  }
  std::ranges::stable_sort(branches, {}, [&](int32_t id) {
    return std::pair(instructions[id].target > id, std::abs(instructions[id].target - id));
  });
  std::map<int32_t, int32_t> taken[Listing::kMostLanes];  // the first row of each arrow, by its last
  for (const int32_t id : branches) {
    const int32_t first = std::min(id, instructions[id].target);
    const int32_t last = std::max(id, instructions[id].target);
    for (int32_t lane = 0; lane < Listing::kMostLanes && instructions[id].lane == kNone; ++lane) {
      const auto next = taken[lane].lower_bound(first);
      if (next != taken[lane].end() && next->second <= last) continue;
      taken[lane][last] = first;
      instructions[id].lane = lane;
    }
  }
}

void add_notes(Listing& listing) {
  if (listing.lines.empty()) {
    listing.notes.emplace_back(
        listing.function.is_gpu
            ? "The code has no line table. Build it with -lineinfo (nvcc), or -gline-tables-only (hipcc, "
              "clang, icpx)."
            : "The code has no line table. Build it with -g, or install its debug files.");
    return;
  }
  const auto has_text = [&](const Listing::Line& line) {
    return line.file == listing.lines[0].file && !line.text.empty();
  };
  if (std::ranges::none_of(listing.lines, has_text)) {
    listing.notes.push_back(
        "The text of " + std::string(listing.lines[0].file) +
        " was not found. Say where it is now with --source-dir DIR or --source-map OLD=NEW.");
  }
}

}  // namespace

void Listing::Costs::add(const Costs& other) {
  for (size_t i = 0; i < own.size(); ++i) model::add_to(own[i], other.own[i]);
  model::add_to(in_calls, other.in_calls);
}

int32_t Listing::main_stall(const Costs& costs) const {
  int32_t main = kNone;
  for (int32_t id = 0; id < std::ssize(metrics); ++id) {
    if (metrics[id].name.starts_with(metric::kStalledPrefix) &&
        costs.own[id] > (main == kNone ? 0 : costs.own[main]))
      main = id;
  }
  return main;
}

Listing make_listing(const model::Run& run, const CodeFunction& function) {
  Listing listing{function};
  const Builder builder(run, run.is_imported() ? imported_code(run, function) : recorded_code(run, function),
                        listing);
  choose_lanes(listing.instructions);
  add_notes(listing);
  return listing;
}

}  // namespace wavelens::analysis
