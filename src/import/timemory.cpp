// ROCm Systems Profiler's totals of each metric by call path.
#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "binary/demangle.hpp"
#include "format/metrics.hpp"
#include "import/amd/timemory_file.hpp"
#include "import/amd/words.hpp"
#include "import/gpu_terms.hpp"
#include "import/readers.hpp"
#include "import/syntax/csv.hpp"

namespace wavelens::importers {
namespace {

using amd::TimemoryMetric;
using amd::TimemoryNode;
using amd::TimemoryRank;

constexpr size_t kLongestMetricName = 256;

struct Unit {
  std::string_view name = "count";
  double factor = 1;
};

Unit unit_of(const TimemoryMetric& metric) {
  constexpr std::pair<std::string_view, double> kTimes[] = {{"hr", 3600e9}, {"min", 60e9}, {"sec", 1e9},
                                                            {"msec", 1e6},  {"usec", 1e3}, {"nsec", 1}};
  for (const auto& [name, nanoseconds] : kTimes) {
    if (name_key(metric.unit) == name) return {"ns", nanoseconds};
  }
  for (const std::string_view size : {"B", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB"}) {
    if (metric.unit == size) return {"bytes", metric.unit_value};
  }
  return {};
}

// The trace beside these files gives two metrics, which must not be counted again.
std::string name_of(const TimemoryMetric& metric) {
  const bool is_taken = metric.name == format::metric::kWallTime || metric.name == "gpu_time";
  return (is_taken ? "timemory_" : "") + metric.name.substr(0, kLongestMetricName);
}

bool has_fractions(const TimemoryMetric& metric) {
  const auto is_fraction = [](const TimemoryNode& node) {
    return node.value && *node.value != std::round(*node.value);
  };
  return unit_of(metric).name == "count" &&
         std::any_of(metric.ranks.begin(), metric.ranks.end(), [&](const TimemoryRank& rank) {
           return std::any_of(rank.nodes().begin(), rank.nodes().end(), is_fraction);
         });
}

struct File {
  const Input* input = nullptr;
  std::string folder;  // a full path
  std::deque<TimemoryMetric> metrics;

  // As in "wall_clock-1234.json": a pid or a rank.
  std::string_view last_word() const {
    const std::string_view name = input->name().substr(0, input->name().find(".json"));
    const size_t dash = name.find_last_not_of("0123456789");
    return dash != std::string_view::npos && name[dash] == '-' ? name.substr(dash + 1) : "";
  }

  // As in "rocprof-device-0-GPUBusy.json", whose nodes are kernels. -1 for any other.
  int32_t device() const {
    constexpr std::string_view kWords = "rocprof-device-";
    const size_t at = input->name().find(kWords);
    if (at == std::string_view::npos) return -1;
    const int64_t number =
        scaled_integer(split(input->name().substr(at + kWords.size()), '-')[0]).value_or(-1);
    return static_cast<int32_t>(std::clamp<int64_t>(number, -1, INT32_MAX));
  }
};

// A node with its path, and with only what was spent in it and not below.
struct Own {
  const TimemoryNode* node = nullptr;
  StackId stack = 0;
  double value = 0;
};

// A thread's nodes may hang below the call that started it, whose value does not include theirs.
std::vector<Own> own_values(const std::vector<TimemoryNode>& nodes, bool are_kernels, Trace& trace) {
  std::vector<Own> all;
  std::vector<size_t> open;
  for (const TimemoryNode& node : nodes) {
    while (!open.empty() && all[open.back()].node->depth >= node.depth) open.pop_back();
    if (node.name.empty() || node.name.starts_with("unknown-hash=0")) continue;  // the root of a tree
    const double value = node.value.value_or(0);
    Own* parent = open.empty() ? nullptr : &all[open.back()];
    if (parent != nullptr && parent->node->thread == node.thread) parent->value -= value;
    const Frame frame{are_kernels ? format::FrameKind::kGpu : format::FrameKind::kNative,
                      trace.string(binary::demangle(kernel_name(node.name)))};
    const StackId stack = trace.stack(parent != nullptr ? parent->stack : 0, trace.frame(frame));
    open.push_back(all.size());
    all.push_back({&node, stack, value});
  }
  return all;
}

class Adder {
 public:
  Adder(Trace& trace, std::set<std::string> fractional) : trace_(trace), fractional_(std::move(fractional)) {}

  void add(const File& file, const TimemoryMetric& metric, const TimemoryRank& rank) {
    if (rank.nodes().empty()) return;
    const std::string name = name_of(metric);
    const Unit unit = unit_of(metric);
    const ProcessId process = process_of(file, metric, rank);
    const int32_t device = file.device();
    for (const Own& own : own_values(rank.nodes(), device >= 0, trace_)) {
      const TrackId track = track_of(process, device, device >= 0 ? 0 : own.node->thread);
      const auto add_sample = [&](const std::string& to, std::string_view unit_name, double number) {
        const std::optional<int64_t> value = own.node->value ? rounded(std::max(number, 0.0)) : std::nullopt;
        if (value) {
          trace_.add_sample(track, trace_.metric(to, unit_name), std::nullopt, *value, own.stack);
        } else {
          trace_.add_loss(
              fmt::format("a value of {} is not one number of 64 bits, and was left out", printable(to)),
              "Read it in the text file of the same name.");
        }
      };
      add_sample(name, unit.name, own.value * unit.factor);
      if (!own.node->value) continue;
      if (fractional_.contains(name)) add_sample(name + "_millionths", "count", own.value * 1e6);
      // A sampler's laps are samples, and a node's include those below it.
      if (!name.starts_with("sampling_"))
        add_sample(name + "_laps", "count", static_cast<double>(own.node->laps));
    }
  }

 private:
  ProcessId process_of(const File& file, const TimemoryMetric& metric, const TimemoryRank& rank) {
    const auto number =
        static_cast<int32_t>(metric.has_ranks ? std::clamp<int64_t>(rank.rank, -1, INT32_MAX) : -1);
    const auto [entry, is_new] = processes_.try_emplace({file.folder, file.last_word(), number});
    if (is_new) entry->second = trace_.add_process({.name = "profile", .rank = number});
    if (rank.pid != 0) trace_.process(entry->second).pid = amd::task_id(rank.pid);
    return entry->second;
  }

  TrackId track_of(ProcessId process, int32_t device, int64_t thread) {
    const auto [entry, is_new] = tracks_.try_emplace({process, device, thread});
    if (!is_new) return entry->second;
    const format::Track of_device{
        .kind = format::TrackKind::kDevice, .name = fmt::format("GPU {}", device), .device = device};
    return entry->second = trace_.add_track(
               process, device >= 0 ? of_device : format::Track{.name = fmt::format("thread {}", thread)});
  }

  Trace& trace_;
  std::set<std::string> fractional_;
  std::map<std::tuple<std::string_view, std::string_view, int32_t>, ProcessId> processes_;
  std::map<std::tuple<ProcessId, int32_t, int64_t>, TrackId> tracks_;
};

void read(std::span<const Input> inputs, Trace& trace) {
  std::deque<File> files;
  std::set<std::string> fractional;
  for (const Input& input : inputs) {
    File& file = files.emplace_back(File{&input});
    file.folder = directory_name(amd::full_path(input.path));
    trace.salvage(input, [&] { amd::read_timemory(input, file.metrics); });
    for (const TimemoryMetric& metric : file.metrics) {
      if (has_fractions(metric)) fractional.insert(name_of(metric));
    }
  }
  Adder adder(trace, fractional);
  for (const File& file : files) {
    for (const TimemoryMetric& metric : file.metrics) {
      for (const TimemoryRank& rank : metric.ranks) adder.add(file, metric, rank);
    }
  }
  if (fractional.empty()) return;
  trace.add_loss("a metric has fractions, which were rounded to whole numbers",
                 fmt::format("Add _millionths to its name for six more digits, as in --metric {}.",
                             shell_quoted(*fractional.begin() + "_millionths")),
                 fractional.size());
}

// Its other files, such as metadata.json, have the same root.
bool recognises(const Input& input) {
  return first_json_character(input.head) == '{' && has_json_key(input.head, "timemory") &&
         (has_json_key(input.head, "ranks") || has_json_key(input.head, "graph"));
}

}  // namespace

const Reader kTimemory{"timemory", "ROCm Systems Profiler's JSON of a metric", recognises, read, true};

}  // namespace wavelens::importers
