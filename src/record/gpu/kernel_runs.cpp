#include "record/gpu/kernel_runs.hpp"

namespace wavelens::record {
namespace {

// A vendor's library decodes samples ten times a second, and the probe asks for them as often.
constexpr int64_t kSampleDelayNs = 250 * kMillisecond;

}  // namespace

void KernelRuns::add_call(uint64_t link, KeptPath path) {
  calls_.set(link, path);
  latest_call_ = std::max(latest_call_, link);
}

void KernelRuns::add_run(const GpuName& name, const Run& run) {
  // Where a call's kernels cannot be told apart, their samples are kept if any one's are.
  if (run.work.graph_node == 0 && (!run.is_left_out || by_link_.get(run.work.link).work.link == 0))
    by_link_.set(run.work.link, run);
  by_name_[{run.work.device, &name}].push_back(run);
  latest_end_ = std::max(latest_end_, end_of(run));
}

uint64_t KernelRuns::ticks_in(int64_t ns) const {
  return static_cast<uint64_t>(std::min(static_cast<double>(ns) / clock_.ns_per_tick(), 1e18));
}

KernelRuns::Run KernelRuns::with_path(Run run) {
  if (run.path == 0) run.path = calls_.get(run.work.link);
  return run;
}

std::vector<KernelRuns::Share> KernelRuns::share_of(uint64_t link) {
  const Run run = by_link_.get(link);
  if (run.work.link == 0) return {};
  return {{with_path(run), 1}};
}

std::vector<KernelRuns::Share> KernelRuns::shares_near(uint64_t ticks, ring::DeviceKey device,
                                                       const NameTest& is_wanted) {
  const uint64_t from = ticks - std::min(ticks, ticks_in(kSampleDelayNs));
  std::map<std::tuple<KeptPath, uint32_t, bool>, Share> by_path;
  const Run* nearest = nullptr;
  const auto distance = [&](const Run& run) {
    return run.work.start_ticks >= ticks ? UINT64_MAX : ticks - std::min(ticks, end_of(run));
  };
  for (const auto& [key, runs] : by_name_) {
    if (key.first != device || !is_wanted(*key.second)) continue;
    for (const Run& each : runs) {
      if (nearest == nullptr || distance(each) < distance(*nearest)) nearest = &each;
      const uint64_t start = std::max(each.work.start_ticks, from);
      const uint64_t end = std::min(end_of(each), ticks);
      if (start >= end) continue;
      const Run run = with_path(each);
      by_path.try_emplace({run.path, run.work.queue, run.is_left_out}, Share{run}).first->second.weight +=
          static_cast<double>(end - start);
    }
  }
  std::vector<Share> shares;
  shares.reserve(by_path.size());
  for (const auto& [key, share] : by_path) shares.push_back(share);
  if (shares.empty() && nearest != nullptr) shares.push_back({with_path(*nearest), 1});
  return shares;
}

void KernelRuns::forget_before(uint64_t ticks) {
  for (auto& [key, runs] : by_name_) {
    while (runs.size() > 1 && end_of(runs.front()) + ticks_in(kSampleDelayNs) < ticks) runs.pop_front();
  }
}

}  // namespace wavelens::record
