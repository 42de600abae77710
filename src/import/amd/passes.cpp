#include "import/amd/passes.hpp"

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
      for (const Counter& counter : dispatch.counters.summed()) counters.insert(counter.name);
    }
  }

  bool is_same_pass(const Member& other) const {
    return folder == other.folder && (!folder.empty() || counters == other.counters);
  }
  // Counting slows kernels, so the best times are those of a pass that counted nothing.
  auto merit() const { return std::tuple(timed, process->held().size(), counters.empty(), counters.size()); }

  ProcessBuilder* process;
  std::string folder;
  uint64_t kernels = 0;  // a hash of their names, in order
  std::set<int32_t> devices;
  std::set<StringId> counters;
  size_t timed = 0;
};

using Group = std::vector<Member>;

// 0 if it cannot be a further pass of the group. Among ranks, the likeliest used the same GPUs.
int likeness(const Group& group, const Member& member, bool is_one_program) {
  const Member& first = group.front();
  const bool has_same_kernels = first.kernels == member.kernels;
  if (!(has_same_kernels || is_one_program) ||
      first.process->process().rank != member.process->process().rank)
    return 0;
  if (std::any_of(group.begin(), group.end(), [&](const Member& each) { return each.is_same_pass(member); }))
    return 0;
  return 1 + static_cast<int>(has_same_kernels) + 2 * static_cast<int>(first.devices == member.devices);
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

void merge_passes(const std::vector<Pass>& passes, bool is_one_program, Trace& trace) {
  std::vector<Group> groups;
  for (const Pass& pass : passes) {
    if (pass.process->held().empty()) continue;
    Member member(pass);
    Group* best = nullptr;
    int best_likeness = 0;
    for (Group& group : groups) {
      const int found = likeness(group, member, is_one_program);
      if (found > best_likeness) best = &group;
      best_likeness = std::max(best_likeness, found);
    }
    (best != nullptr ? *best : groups.emplace_back()).push_back(std::move(member));
  }
  uint64_t unmatched = 0;
  for (Group& group : groups) unmatched += merge(group);
  if (unmatched == 0) return;
  trace.add_loss(
      "a kernel of one counter pass was not launched in the pass that gives the times, and was left out",
      "Make the program launch the same kernels each time, or open each pass alone.", unmatched);
}

}  // namespace wavelens::importers::amd
