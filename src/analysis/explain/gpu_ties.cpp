#include <algorithm>
#include <array>

#include "analysis/explain/ties.hpp"
#include "base/clock.hpp"

namespace wavelens::analysis::explain {
namespace {

// Work that starts later than this after all that it is known to need was held back by something else.
constexpr int64_t kLongestLatency = 30 * kMicrosecond;
// A call that only submits takes longer than this when it has to wait for room in a queue.
constexpr int64_t kLongestPlainCall = 100 * kMicrosecond;
constexpr int kMostLookedAt = 16;

struct Finish {
  int64_t ts;
  int64_t launched;
  TrackId track;
};

class GpuTies {
 public:
  GpuTies(const model::Run& run, const Interval& window, Events& events, Graph& graph)
      : run_(run), window_(window), events_(events), graph_(graph), finishes_(run.processes.size()) {
    for (const Work& work : events.work) {
      if (run.tracks[work.track].is_of_process() && !work.is_migration)
        finishes_[run.tracks[work.track].process].push_back({work.end, launched(work), work.track});
    }
    for (std::vector<Finish>& each : finishes_) {
      if (!std::ranges::is_sorted(each, {}, &Finish::ts)) std::ranges::stable_sort(each, {}, &Finish::ts);
    }
  }

  void tie_queues() {
    Moment free{model::kNoTrack};
    for (Work& work : events_.work) {
      if (work.track != free.track) free = {work.track, window_.start};
      tie_start(work, std::min(free.ts, work.start));
      free.ts = std::max(free.ts, work.end);
      const bool is_last = &work == &events_.work.back() || (&work + 1)->track != work.track;
      if (is_last) graph_.add_ending({work.track, std::min(free.ts, window_.end)});
    }
  }

  void tie_calls() {
    for (const Call& call : events_.calls) {
      if (call.synchronizes || call.awaits_own_work || call.length() > kLongestPlainCall) tie_return(call);
    }
    for (const Work& work : events_.work) {
      // A copy from pageable memory lets its call go once all is staged, which is just before it ends.
      if (work.call == Work::kNoCall || work.state != State::kCopy) continue;
      const Call& call = events_.calls[work.call];
      if (call.awaits_own_work && work.end > call.end)
        graph_.add({{work.track, call.end}, {call.track, call.end}, call.start, call.stack, Tie::kDevice});
    }
  }

 private:
  int64_t launched(const Work& work) const {
    if (work.call == Work::kNoCall) return window_.start;
    const Call& call = events_.calls[work.call];
    return std::min(call.awaits_own_work || call.synchronizes ? call.start : call.end, work.start);
  }

  // The last few of the track's process.
  std::span<const Finish> finishes_until(TrackId track, int64_t ts) const {
    std::span<const Finish> all;
    if (run_.tracks[track].is_of_process()) all = finishes_[run_.tracks[track].process];
    const auto end = std::ranges::upper_bound(all, ts, {}, &Finish::ts);
    const auto count = std::min<ptrdiff_t>(end - all.begin(), kMostLookedAt);
    return {end - count, end};
  }

  void tie_start(Work& work, int64_t free_from) {
    const int64_t launch = launched(work);
    work.ready = std::max(free_from, launch);
    std::optional<Moment> other;
    if (work.start - work.ready > kLongestLatency) {
      for (const Finish& finish : finishes_until(work.track, work.start)) {
        const bool fits = finish.ts > work.ready && work.start - finish.ts <= kLongestLatency;
        if (fits && finish.track != work.track) other = {finish.track, finish.ts};
      }
    }
    if (other) {
      work.ready = other->ts;
      graph_.add({*other, {work.track, work.ready}, free_from, work.stack, Tie::kQueue});
    }
    if (work.call == Work::kNoCall) return;
    const Moment call{events_.calls[work.call].track, launch};
    graph_.add({call, {work.track, work.ready}, other ? work.ready : free_from, work.stack, Tie::kLaunch});
  }

  // No runtime says which work a call waited for, so it is taken to be what had just finished on each queue.
  void tie_return(const Call& call) {
    const bool must_wait = call.synchronizes || call.awaits_own_work;
    std::array<TrackId, kMostLookedAt> seen;
    size_t count = 0;
    int64_t released = call.start;
    const std::span<const Finish> finishes = finishes_until(call.track, call.end);
    for (size_t i = finishes.size(); i-- > 0;) {
      const Finish& finish = finishes[i];
      if (finish.launched > call.start || std::count(seen.begin(), seen.begin() + count, finish.track) != 0)
        continue;
      if (!must_wait && (count != 0 || call.end - finish.ts > kLongestPlainCall / 2)) return;
      const int64_t since = count == 0 ? call.start : released;
      released = std::max(released, finish.ts);
      graph_.add({{finish.track, finish.ts}, {call.track, released}, since, call.stack, Tie::kDevice});
      seen[count++] = finish.track;
    }
  }

  const model::Run& run_;
  Interval window_;
  Events& events_;
  Graph& graph_;
  std::vector<std::vector<Finish>> finishes_;  // by process, in order of time
};

}  // namespace

void tie_gpu_work(const model::Run& run, const Interval& window, Events& events, Graph& graph) {
  GpuTies ties(run, window, events, graph);
  ties.tie_queues();
  ties.tie_calls();
}

}  // namespace wavelens::analysis::explain
