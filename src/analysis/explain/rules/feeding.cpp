// A GPU that is idle because the host gives it work too late.
#include <algorithm>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

// Less host time than this between two launches is the cost of launching, through whatever framework. More is
// work of the host's own.
constexpr int64_t kLongestDispatch = 250 * kMicrosecond;
// Between two kernels that are both queued already.
constexpr int64_t kLeastLatency = kMicrosecond;

// From one fetch to the next, in a loop that does nothing else.
constexpr int64_t kLongestItem = 200 * kMicrosecond;

// From the return of one call that submitted work to that of the next.
struct Gap : Interval {
  const Call* call = nullptr;
  int64_t own = 0;
  bool has_wait = false;
};

void for_each_gap(const Study& study, const Thread& thread, const std::function<void(const Gap&)>& visit) {
  const std::span<const Graph::Wait> waits = study.graph.waits_of(thread.track);
  auto wait = waits.begin();
  std::optional<int64_t> last;
  bool has_wait = false;
  for (const Call* call : thread.calls) {
    has_wait |= call->synchronizes || call->awaits_own_work;
    if (!call->submits) continue;
    Gap gap{{last.value_or(call->end), call->end}, call, 0, std::exchange(has_wait, call->awaits_own_work)};
    last = call->end;
    while (wait != waits.end() && wait->end <= gap.start) ++wait;
    const bool is_whole = wait == waits.end() || wait->start >= gap.end;
    gap.own = is_whole ? gap.length() : study.graph.own_time(thread.track, gap);
    if (gap.length() > 0) visit(gap);
  }
}

void cut_latency(const Work& work, Change& change) {
  if (work.start - work.ready > kLeastLatency)
    change.cut(work.track, {work.ready + kLeastLatency, work.start});
}

// The host's own work between launches, by the function that does it.
std::map<model::FunctionId, std::pair<Tally, Change>> host_work(const Inquiry& inquiry) {
  constexpr Purposes kOfOtherRules = purpose::kLoadsData | purpose::kCallsGpu | purpose::kCallsMpi;
  std::map<model::FunctionId, std::pair<Tally, Change>> by_function;
  for (const Thread& thread : inquiry.study.threads) {
    for_each_gap(inquiry.study, thread, [&](const Gap& gap) {
      if (gap.own <= kLongestDispatch) return;
      for (auto piece = thread.first_after(gap.start); piece != thread.pieces.end() && piece->start < gap.end;
           ++piece) {
        if (!inquiry.is_work(inquiry.activity_of(thread, *piece)) ||
            inquiry.places.is_for(piece->stack, kOfOtherRules))
          continue;
        auto& [tally, change] = by_function[inquiry.places.function_of(piece->stack)];
        tally.add(piece->stack, piece->within(gap).length());
        change.cut(thread.track, piece->within(gap));
      }
    });
  }
  return by_function;
}

// Those that follow another with no wait, and no work of the host's own, between them.
struct DenseLaunches {
  std::vector<bool> has_call;
  std::vector<bool> has_place;  // by frame
  Tally time;
  double of_busiest_thread = 0;
};

DenseLaunches cut_dense_launches(const Inquiry& inquiry, Change& change) {
  const Study& study = inquiry.study;
  DenseLaunches launches{std::vector<bool>(study.events.calls.size()),
                         std::vector<bool>(inquiry.run.paths.frames.size())};
  for (const Thread& thread : study.threads) {
    const double before = launches.time.total();
    for_each_gap(study, thread, [&](const Gap& gap) {
      if (gap.has_wait || gap.own > kLongestDispatch) return;
      change.cut(thread.track, gap);
      launches.time.add(gap.call->stack, gap.own);
      launches.has_place[inquiry.places.frame_of(gap.call->stack)] = true;
      launches.has_call[gap.call - study.events.calls.data()] = true;
    });
    launches.of_busiest_thread = std::max(launches.of_busiest_thread, launches.time.total() - before);
  }
  return launches;
}

struct SyncSite {
  std::vector<const Call*> calls;
  double time = 0;
};

// By call: whether it is the launch just after one of the site's, or with a step of -1 just before.
std::vector<bool> nearest_launches(const std::vector<Call>& calls, const SyncSite& site, ptrdiff_t step) {
  constexpr int kFarthest = 8;
  std::vector<bool> is_nearest(calls.size());
  for (const Call* call : site.calls) {
    ptrdiff_t at = call - calls.data() + step;
    for (int tried = 0; tried < kFarthest && at >= 0 && at < std::ssize(calls); ++tried, at += step) {
      if (!calls[at].submits || calls[at].track != call->track) continue;
      is_nearest[at] = true;
      break;
    }
  }
  return is_nearest;
}

// Then the line is a loop that fetches one value at a time, and all of its work goes with the waits.
bool goes_item_by_item(const SyncSite& site) {
  size_t close = 0;
  for (size_t i = 1; i < site.calls.size(); ++i)
    close += site.calls[i]->start - site.calls[i - 1]->start < kLongestItem;
  return site.calls.size() >= 1000 && close > site.calls.size() / 10 * 9;
}

Finding needless_sync(const Inquiry& inquiry, model::FrameId place, const SyncSite& site) {
  const Study& study = inquiry.study;
  const bool is_by_item = goes_item_by_item(site);
  const auto runs_there = [&](const Activity& each) {
    return each.state == State::kRunning && inquiry.places.frame_of(each.stack) == place;
  };
  Change change = is_by_item ? inquiry.without(runs_there) : Change();
  std::vector<int64_t> last_calls(inquiry.run.tracks.size());
  for (const Call* call : site.calls) {
    change.cut(call->track, *call);
    last_calls[call->track] = std::max(last_calls[call->track], call->start);
  }
  // Work that follows a drained queue has the whole latency of a launch, and queued work does not.
  const std::vector<bool> follows = nearest_launches(study.events.calls, site, 1);
  const std::vector<bool> precedes = nearest_launches(study.events.calls, site, -1);
  for (const Work& work : study.events.work) {
    if (work.call == Work::kNoCall) continue;
    if (is_by_item && work.length() < kLongestItem / 10 && inquiry.places.frame_of(work.stack) == place) {
      change.cut(work.track, {work.ready, work.end});
    } else if (follows[work.call]) {
      cut_latency(work, change);
    }
    // Where work starts at once on the host's own processor, its call does some of the waiting.
    const Call& call = study.events.calls[work.call];
    if (precedes[work.call] && work.start < call.end) change.cut(call.track, {work.start, call.end});
  }
  change.lifts = [&](const Edge& edge) {
    return edge.tie == Tie::kDevice && edge.to.ts < last_calls[edge.to.track] &&
           inquiry.places.frame_of(edge.stack) == place;
  };
  const Call& typical = *site.calls.back();
  return {
      "needless_sync",
      study.saving(std::move(change)),
      typical.stack,
      fmt::format("{} keeps waiting for the GPU, which then waits for it", inquiry.name(typical.stack)),
      {fmt::format("It waits {} times, as in {}, for {} in all.",
                   count_text(static_cast<double>(site.calls.size())),
                   function_text(inquiry.run.strings[typical.name]), time_text(site.time))},
      fmt::format("{} In PyTorch, .item(), .cpu(), printing or testing a tensor, and .to() without "
                  "non_blocking=True all wait.",
                  is_by_item
                      ? "Work on all the items in one operation, and keep its result on the device."
                      : "Let the host run ahead: keep results on the device, and wait once after the loop."),
      "tables/gpu-api"};
}

}  // namespace

std::string gpu_idle_text(const Inquiry& inquiry) {
  std::map<std::pair<uint32_t, int32_t>, std::vector<Interval>> by_device;
  // A model is often uploaded long before anything runs.
  int64_t first_kernel = INT64_MAX;
  for (const Work& work : inquiry.study.events.work)
    first_kernel = std::min(first_kernel, work.state == State::kKernel ? work.start : INT64_MAX);
  for (const Work& work : inquiry.study.events.work) {
    if (work.start < first_kernel && first_kernel != INT64_MAX) continue;
    const model::Track& track = inquiry.run.tracks[work.track];
    by_device[{track.process, track.device}].push_back(work);
  }
  double all = 0;
  double idle = 0;
  for (auto& [device, times] : by_device) {
    const Cover cover = cover_of(std::move(times));
    all += cover.extent;
    idle += cover.extent - cover.covered;
  }
  return fmt::format("Once it has begun to compute, the GPU is idle for {:.0f}% of the time.",
                     100 * idle / std::max(all, 1.0));
}

void find_gpu_starvation(Inquiry& inquiry) {
  if (inquiry.study.events.work.empty()) return;
  for (auto& entry : host_work(inquiry)) {
    const Tally& tally = entry.second.first;
    const auto is_there = [&](const Activity& each) {
      return each.feeds_gpu && inquiry.places.function_of(each.stack) == entry.first;
    };
    if (!inquiry.is_worth(tally.total(), 0.1) || !inquiry.is_worth(inquiry.on_path(is_there).total(), 0.1))
      continue;
    const StackId stack = tally.heaviest(inquiry.places).stack;
    inquiry.report(
        {"gpu_starved",
         inquiry.study.saving(std::move(entry.second.second)),
         stack,
         fmt::format("The GPU is starved while the host is in {}", inquiry.name(stack)),
         {fmt::format("It takes {} in all, in the gaps between launches.", time_text(tally.total())),
          gpu_idle_text(inquiry)},
         "Take that work out of the loop, do it on the GPU, or let another thread prepare the next step "
         "while the GPU works on this one.",
         "timeline"});
  }
}

void find_launch_bound(Inquiry& inquiry) {
  const Study& study = inquiry.study;
  Change change;
  const DenseLaunches launches = cut_dense_launches(inquiry, change);
  double count = 0;
  double kernel_time = 0;
  double idle = 0;
  for (const Work& work : study.events.work) {
    if (work.call == Work::kNoCall || !launches.has_call[work.call] || work.state != State::kKernel) continue;
    cut_latency(work, change);
    kernel_time += length_of(work);
    ++count;
    const Work* before = &work == study.events.work.data() ? nullptr : &work - 1;
    if (before != nullptr && before->track == work.track)
      idle += length_of({before->end + kLeastLatency, work.start});
  }
  const auto calls = static_cast<double>(std::ranges::count(launches.has_call, true));
  if (count < 100 || count < calls / 2 || !inquiry.is_worth(launches.time.total())) return;
  // Launches that cost nothing would also hide the host's other work, which is for other findings to claim.
  const double replayed =
      std::min({static_cast<double>(study.saving(std::move(change))), idle, inquiry.length});
  const double ours = inquiry.share_of_recording(
      [&](StackId stack) { return launches.has_place[inquiry.places.frame_of(stack)]; });
  // A program may be bound by its launches only while it is recorded.
  const double least_saving = replayed - ours * launches.of_busiest_thread;
  if (!inquiry.is_worth(least_saving, 0.1)) return;
  // The replay keeps a latency between kernels, which a graph closes.
  const double saving = std::min(replayed, least_saving + count * kLeastLatency);
  Finding finding{
      "launch_bound",
      std::llround(saving),
      launches.time.heaviest(inquiry.places).stack,
      "The GPU finishes kernels faster than the host can launch them",
      {fmt::format("{} kernels take {} on average, and each launch takes the host {}.", count_text(count),
                   time_text(kernel_time / count), time_text(launches.time.total() / calls)),
       gpu_idle_text(inquiry)},
      "Launch fewer and larger kernels: fuse them, use a larger batch, or capture the step as a graph "
      "and replay that. In PyTorch, try torch.compile(mode=\"reduce-overhead\") and fused optimizers.",
      "tables/kernels"};
  if (ours >= 0.05) {
    finding.evidence.push_back(fmt::format(
        "Recording takes {:.0f}% of the host's time there, which the saving leaves out.", 100 * ours));
  }
  inquiry.report(std::move(finding));
}

void find_needless_syncs(Inquiry& inquiry) {
  // A large copy is waited for because its data is needed, and other rules judge that.
  constexpr int64_t kLargestResult = 4096;
  const Events& events = inquiry.study.events;
  std::vector<bool> moves_much(events.calls.size());
  for (const Work& work : events.work) {
    if (work.call != Work::kNoCall && work.bytes > kLargestResult) moves_much[work.call] = true;
  }
  std::map<model::FrameId, SyncSite> sites;
  for (const Call& call : events.calls) {
    if ((!call.synchronizes && !call.awaits_own_work) || moves_much[&call - events.calls.data()]) continue;
    SyncSite& site = sites[inquiry.places.frame_of(call.stack)];
    site.calls.push_back(&call);
    site.time += length_of(call);
  }
  for (const auto& [place, site] : sites) {
    if (site.calls.size() < 10 ||
        !inquiry.is_worth(2 * site.time + static_cast<double>(site.calls.size()) * kLongestDispatch))
      continue;
    Finding finding = needless_sync(inquiry, place, site);
    if (!inquiry.is_worth(static_cast<double>(finding.saving))) continue;
    finding.evidence.push_back(gpu_idle_text(inquiry));
    inquiry.report(std::move(finding));
  }
}

}  // namespace wavelens::analysis::explain
