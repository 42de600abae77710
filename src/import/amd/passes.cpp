#include "import/amd/passes.hpp"

#include <iterator>
#include <set>

#include "base/hash.hpp"

namespace wavelens::importers::amd {
namespace {

struct Member {
  explicit Member(const Pass& pass) : process(pass.process), folder(pass.folder) {
    std::vector<Dispatch>& dispatches = process->held();
    std::stable_sort(dispatches.begin(), dispatches.end(),
                     [](const Dispatch& a, const Dispatch& b) { return a.id < b.id; });
    for (Dispatch& dispatch : dispatches) {
      kernels = mix_bits(kernels + dispatch.kernel.name + 1);
      devices.insert(dispatch.agent.device);
      timed += static_cast<size_t>(dispatch.has_times);
      if (dispatch.has_times && !pass.is_joined)
        active = {std::min(active.start, dispatch.times.start), std::max(active.end, dispatch.times.end)};
      for (const Counter& counter : dispatch.counters.summed()) counters.insert(counter.name);
    }
  }

  bool is_same_pass(const Member& other) const {
    return folder == other.folder && (!folder.empty() || counters == other.counters);
  }
  bool ran_beside(const Member& other, Layout layout) const {
    const bool has_its_times = layout == Layout::kWorkload && devices == other.devices &&
                               active.start == other.active.start && active.end == other.active.end;
    return !has_its_times && active.start < other.active.end && other.active.start < active.end;
  }
  // Counting slows kernels, so the best times are those of a pass that counted nothing.
  auto merit() const { return std::tuple(timed, process->held().size(), counters.empty(), counters.size()); }

  ProcessBuilder* process;
  std::string folder;
  uint64_t kernels = 0;  // a hash of their names, in order
  std::set<int32_t> devices;
  std::set<StringId> counters;
  size_t timed = 0;
  Times active{INT64_MAX, INT64_MIN};  // from its first kernel to its last
};

using Group = std::vector<Member>;

// 0 if they cannot be passes of one process.
int likeness(const Group& ours, const Group& theirs, Layout layout) {
  const bool has_same_kernels = ours.front().kernels == theirs.front().kernels;
  if ((!has_same_kernels && layout == Layout::kUnknown) ||
      ours.front().process->process().rank != theirs.front().process->process().rank)
    return 0;
  for (const Member& one : ours) {
    for (const Member& other : theirs) {
      if (one.is_same_pass(other) || one.ran_beside(other, layout)) return 0;
    }
  }
  return 1 + static_cast<int>(has_same_kernels);
}

std::vector<Group> pair_up(std::vector<Group> parts, Layout layout, bool needs_same_devices) {
  std::vector<Group> groups;
  for (Group& part : parts) {
    Group* best = nullptr;
    int best_likeness = 0;
    for (Group& group : groups) {
      if (needs_same_devices && group.front().devices != part.front().devices) continue;
      const int found = likeness(group, part, layout);
      if (found > best_likeness) best = &group;
      best_likeness = std::max(best_likeness, found);
    }
    std::ranges::move(part, std::back_inserter(best != nullptr ? *best : groups.emplace_back()));
  }
  return groups;
}

// Dispatch ids differ between passes, so the nth launch of a kernel is matched with the nth.
uint64_t merge(Group& group) {
  const Member& lead = *std::max_element(
      group.begin(), group.end(), [](const Member& a, const Member& b) { return a.merit() < b.merit(); });
  std::map<StringId, std::vector<Dispatch*>> launches;
  for (Dispatch& dispatch : lead.process->held()) launches[dispatch.kernel.name].push_back(&dispatch);
  uint64_t unmatched = 0;
  for (const Member& member : group) {
    if (&member == &lead) continue;
    std::map<StringId, size_t> counts;
    for (Dispatch& dispatch : member.process->held()) {
      const std::vector<Dispatch*>& same = launches[dispatch.kernel.name];
      if (const size_t nth = counts[dispatch.kernel.name]++; nth < same.size()) {
        same[nth]->counters.complete_from(dispatch.counters);
      } else {
        ++unmatched;
      }
    }
    member.process->drop();
  }
  return unmatched;
}

}  // namespace

void merge_passes(const std::vector<Pass>& passes, Layout layout, Merged& merged, Trace& trace) {
  std::vector<Group> groups;
  for (const Pass& pass : passes) {
    if (!pass.process->held().empty()) groups.emplace_back().emplace_back(pass);
  }
  // Among ranks the GPUs tell which belong together, but a scheduler may give each pass another one.
  groups = pair_up(std::move(groups), layout, true);
  if (layout != Layout::kUnknown) groups = pair_up(std::move(groups), layout, false);
  uint64_t unmatched = 0;
  for (Group& group : groups) {
    if (group.size() == 1) continue;
    unmatched += merge(group);
    merged.passes += group.size();
    ++merged.processes;
  }
  if (unmatched == 0) return;
  trace.add_loss(
      "a kernel of one counter pass was not launched in the pass that gives the times, and was left out",
      "Make the program launch the same kernels each time, or open each pass alone.", unmatched);
}

}  // namespace wavelens::importers::amd
