#include "analysis/views/summary.hpp"

#include <set>
#include <tuple>

#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

// A process that calls exec has new tracks, but to its user it is the same process with the same main thread.
void count_tracks(const Selection& selection, Summary& summary) {
  using ProcessKey = std::tuple<std::string_view, uint64_t, uint32_t, uint64_t>;
  const model::Run& run = selection.run();
  std::set<ProcessKey> processes;
  std::set<std::pair<ProcessKey, int64_t>> threads;  // an imported one may have no tid
  for (model::TrackId id = 0; id < run.tracks.size(); ++id) {
    if (!selection.has_track(id) || !run.tracks[id].is_of_process()) continue;
    const format::Process& process = run.process_of(id);
    const ProcessKey key{process.host, process.pid_namespace, process.pid, process.start_time};
    processes.insert(key);
    const model::Track& track = run.tracks[id];
    if (track.kind == model::TrackKind::kThread)
      threads.emplace(key, track.tid != 0 ? int64_t{track.tid} : -int64_t{id});
  }
  summary.processes = std::ssize(processes);
  summary.threads = std::ssize(threads);
}

int64_t incomplete_part(const model::Run& run, const CallTree& tree) {
  int64_t part = 0;
  for (uint32_t id = 1; id < tree.nodes.size(); id = tree.nodes[id].end) {
    const std::string_view root = run.function_of(tree.nodes[id].frame);
    if (root == format::kIncompleteStack || root == model::kMissingStackLabel)
      model::add_to(part, tree.nodes[id].inclusive);
  }
  return part;
}

void add_waiting(const Selection& selection, Summary& summary) {
  const auto total_of = [&](std::string_view name) {
    const std::optional<model::MetricId> id = selection.run().find_metric(name);
    return id ? make_profile(selection, {std::string(name), "ns", id}).total : -1;
  };
  summary.wait_time = total_of(format::metric::kWaitTime);
  summary.runnable_time = total_of(format::metric::kRunnableTime);
  summary.gil_wait_time = total_of(format::metric::kGilWaitTime);
  if (summary.wait_time < 0 && summary.runnable_time < 0) return;
  summary.wait_time = std::max<int64_t>(summary.wait_time, 0);
  summary.runnable_time = std::max<int64_t>(summary.runnable_time, 0);
}

}  // namespace

Summary summarize(const Selection& selection, const Metric& metric, Order order, const Limits& limits) {
  const model::Run& run = selection.run();
  Summary summary;
  const Selection program = selection.without_own_threads();
  count_tracks(program, summary);
  add_waiting(program, summary);

  const Profile profile = make_profile(selection, metric);
  const Metric cpu_time{std::string(format::kCpuTime), "ns", run.find_metric(format::kCpuTime)};
  const Profile cpu = metric.name == format::kCpuTime ? Profile{{}, profile.total, profile.events}
                                                      : make_profile(selection, cpu_time);
  summary.cpu_time = cpu.total;
  summary.program_cpu_time =
      program.filter().has_own_threads ? cpu.total : make_profile(program, cpu_time).total;
  summary.cpu_samples = cpu.events;
  summary.total = profile.total;
  summary.events = profile.events;

  const CallTree tree = make_call_tree(run.paths, profile, keys_by_function(run.paths), Recursion::kMerge);
  summary.incomplete = incomplete_part(run, tree);
  summary.functions = flat_view(run, tree, order, limits);
  if (order == Order::kByExclusive) {
    summary.functions.left_out.rows += static_cast<int64_t>(
        std::erase_if(summary.functions.rows, [](const FlatRow& row) { return row.exclusive == 0; }));
  }
  summary.hot_path = hot_path(tree);
  if (!run.gpu_frames.empty()) summary.gpu = kernels_view(selection, limits);
  summary.calls = count_calls(selection);
  return summary;
}

}  // namespace wavelens::analysis
