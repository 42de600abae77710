#include "analysis/diff/digest.hpp"

#include <algorithm>

#include "analysis/coverage.hpp"
#include "analysis/gpu/counter_names.hpp"
#include "analysis/parallel/ranks.hpp"
#include "base/file.hpp"
#include "base/pair_ids.hpp"
#include "format/gpu_names.hpp"
#include "format/known_functions.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"
#include "model/code.hpp"

namespace wavelens::analysis::diff {
namespace {

namespace fact = format::fact;

constexpr std::string_view kRegionCategories[] = {format::category::kRegion, format::category::kRange};

std::string ending_of(const model::Run& run) {
  if (run.is_unfinished) return "an unfinished recording";
  if (const std::string_view signal = run.fact(fact::kExitSignal); !signal.empty())
    return "signal " + std::string(signal);
  const int64_t status = run.number_fact(fact::kExitCode).value_or(0);
  return status == 0 ? "" : "exit status " + std::to_string(status);
}

// Waits, I/O and exact heap profiles are measured whole. An imported total does not say of how many samples
// it is.
bool is_statistical(const model::Run& run, const Metric& metric) {
  if (!metric.sampled || run.metrics[*metric.sampled].lacks_times) return false;
  namespace names = format::metric;
  const bool is_of_heap = metric.name == names::kAllocBytes || metric.name == names::kAllocCount ||
                          metric.name == names::kPeakBytes || metric.name == names::kLeakBytes;
  return is_of_heap ? run.fact(fact::kHeap) == "sampled"
                    : metric.name == format::kCpuTime || metric.name == names::kFaultTime ||
                          !run.fact(std::string(fact::kEventPeriod) + metric.name).empty();
}

std::string id_of_module(const model::Run& run, std::string_view name) {
  if (!run.code) return "";
  const std::vector<format::Module>& modules = run.code->addresses.modules;
  const auto found =
      std::ranges::find(modules, name, [](const format::Module& each) { return base_name(each.path); });
  return found == modules.end() ? "" : found->id;
}

// PyTorch numbers its steps, as in "ProfilerStep#3".
std::string_view without_number(std::string_view region) {
  const size_t last = region.find_last_not_of("0123456789");
  return last != std::string_view::npos && last != 0 && last + 1 != region.size() && region[last] == '#'
             ? region.substr(0, last)
             : region;
}

size_t count_ranks(const Selection& selection) {
  const Ranks ranks(selection.run());
  std::set<uint32_t> chosen;
  for (model::TrackId track = 0; track < selection.run().tracks.size(); ++track) {
    if (const std::optional<uint32_t> rank = ranks.index_of(track); rank && selection.has_track(track))
      chosen.insert(*rank);
  }
  return chosen.size();
}

// Gives paths of the same functions one node. Loops and start-up frames are left out, and recursion is
// merged.
class TreeMaker {
 public:
  TreeMaker(const model::Run& run, Digest& digest)
      : run_(run),
        digest_(digest),
        nodes_(run.paths.nodes.size(), kUnknown),
        places_(run.paths.functions.size(), kUnknown) {
    nodes_[0] = 0;
  }

  void add(model::StackId stack, model::FrameId leaf, const Amount& amount) {
    uint32_t node = node_of(stack);
    if (leaf != 0) node = child_of(node, leaf);
    // What has only start-up frames keeps the last, since the root stands for no function.
    if (node == 0) node = intern(0, run_.paths.nodes[stack == 0 ? model::kMissingStack : stack].frame);
    digest_.nodes[node].own.add(amount);
  }

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;

  uint32_t node_of(model::StackId stack) {
    std::vector<model::StackId> unknown;
    for (; nodes_[stack] == kUnknown; stack = run_.paths.nodes[stack].parent) unknown.push_back(stack);
    uint32_t node = nodes_[stack];
    for (auto each = unknown.rbegin(); each != unknown.rend(); ++each)
      node = nodes_[*each] = child_of(node, run_.paths.nodes[*each].frame);
    return node;
  }

  uint32_t child_of(uint32_t parent, model::FrameId frame) {
    const model::Frame& row = run_.paths.frames[frame];
    if (row.kind == model::FrameKind::kLoop) return parent;
    if (parent != 0)
      return places_[row.function] == digest_.nodes[parent].function ? parent : intern(parent, frame);
    const std::string name(run_.function_of(frame));
    return is_start_up_frame(name) || format::is_unnamed_in_libc(name) ? 0 : intern(0, frame);
  }

  uint32_t intern(uint32_t parent, model::FrameId frame) {
    uint32_t& place = places_[run_.paths.frames[frame].function];
    if (place == kUnknown) {
      place = static_cast<uint32_t>(digest_.functions.size());
      Name name{std::string(run_.function_of(frame)), std::string(run_.module_of(frame))};
      if (name.has_no_symbol()) name.build = id_of_module(run_, name.module);
      digest_.functions.push_back(std::move(name));
    }
    const auto [node, is_new] = ids_.intern(parent, place, digest_.nodes.size());
    if (is_new) digest_.nodes.push_back({parent, place});
    return node;
  }

  const model::Run& run_;
  Digest& digest_;
  std::vector<uint32_t> nodes_;   // by stack
  std::vector<uint32_t> places_;  // by function
  PairIds ids_;
};

// The number of samples on a path varies as Poisson's does.
void add_tree(const Selection& selection, Digest& digest) {
  TreeMaker tree(selection.run(), digest);
  if (!is_statistical(selection.run(), digest.metric)) {
    for (const Weight& weight : make_profile(selection, digest.metric).weights)
      tree.add(weight.stack, weight.leaf, {static_cast<double>(weight.value)});
    return;
  }
  digest.samples = 0;
  for (const model::StackTotal& total : stack_totals(selection, *digest.metric.sampled)) {
    const auto value = static_cast<double>(total.value);
    tree.add(total.stack, 0,
             {value, value * value / static_cast<double>(std::max<int64_t>(total.samples, 1))});
    *digest.samples += total.samples;
  }
}

// Runtimes start helpers that hardly run.
size_t count_working_threads(const Selection& selection, const Metric& metric) {
  constexpr int64_t kLeastShareOfBusiest = 20;
  std::map<model::TrackId, int64_t> totals;
  int64_t most = 0;
  for_each_weight(selection, metric, [&](model::TrackId track, int64_t, const Weight& weight) {
    model::add_to(totals[track], weight.value);
    most = std::max(most, totals[track]);
  });
  return std::ranges::count_if(
      totals, [&](const auto& total) { return total.second >= most / kLeastShareOfBusiest; });
}

// The launches of a kernel may differ in size by design, so their spread says nothing of noise.
void add_kernels(const Selection& selection, Digest& digest) {
  const model::Run& run = selection.run();
  const std::set<model::StringId> counted = kernel_counter_names(run);
  std::map<model::StringId, double> times;
  std::map<std::pair<model::StringId, model::StringId>, Digest::Readings> sums_and_counts;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    times[span.name] += static_cast<double>(span.duration);
    for (const model::SpanValue& value : values.all()) {
      if (!counted.contains(value.name)) continue;
      auto& [sum, count] = sums_and_counts[{span.name, value.name}];
      sum += value.number();
      count += 1;
    }
  });
  for (const auto& [name, time] : times) digest.kernels[std::string(run.strings[name])] = {time};
  digest.lacks_kernel_times =
      !times.empty() && std::ranges::all_of(times, [](const auto& each) { return each.second == 0; });
  for (const auto& [names, both] : sums_and_counts)
    digest.counters[{std::string(run.strings[names.first]), std::string(run.strings[names.second])}] = both;
}

// A thread's regions are stored as they end. Read backwards, one inside another of its name starts no earlier
// than that did.
void for_each_outermost(const Selection& selection, const std::function<void(const model::Span&)>& visit) {
  for (const std::string_view category : kRegionCategories) {
    std::map<std::pair<model::TrackId, model::StringId>, int64_t> starts;
    selection.for_each_span_backwards(category, [&](const model::Span& span, const SpanValues&) {
      const auto [earliest, is_first] = starts.try_emplace({span.track, span.name}, span.ts);
      if (!is_first && span.ts >= earliest->second && category == format::category::kRegion) return;
      earliest->second = span.ts;
      visit(span);
    });
  }
}

void add_regions(const Selection& selection, Digest& digest) {
  std::map<model::StringId, double> times;
  for_each_outermost(
      selection, [&](const model::Span& span) { times[span.name] += static_cast<double>(span.duration); });
  for (const auto& [name, time] : times)
    digest.regions[std::string(without_number(selection.run().strings[name]))].add({time});
}

}  // namespace

Amount Digest::total() const {
  Amount sum;
  for (const Node& node : nodes) sum.add(node.own);
  return sum;
}

Digest make_digest(const Selection& selection, const std::string& metric, const std::string& title) {
  const model::Run& run = selection.run();
  const Coverage coverage(run);
  Digest digest{title, ending_of(run), find_metric(run, metric), coverage.extent()};
  check_has_times(selection, digest.metric);
  digest.is_measured_in_part = is_measured_in_part(run, metric);
  digest.wall_ns = static_cast<double>(coverage.wall_ns);
  add_tree(selection, digest);
  add_kernels(selection, digest);
  add_regions(selection, digest);
  return digest;
}

void count_workers(const Selection& selection, Digest& digest) {
  digest.ranks = count_ranks(selection);
  digest.threads = count_working_threads(selection, digest.metric);
}

std::map<model::TrackId, std::vector<model::Span>> outermost_visits(const Selection& selection,
                                                                    std::string_view region) {
  std::map<model::TrackId, std::vector<model::Span>> visits;
  for_each_outermost(selection, [&](const model::Span& span) {
    const std::string_view name = selection.run().strings[span.name];
    if (name == region || without_number(name) == region) visits[span.track].push_back(span);
  });
  for (auto& [track, spans] : visits) std::ranges::sort(spans, {}, &model::Span::ts);
  return visits;
}

}  // namespace wavelens::analysis::diff
