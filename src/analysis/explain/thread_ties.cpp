// Samples show that a thread waited, but not for whom. That is taken to be the relative that stopped working
// just as the wait ended, or else one that was working then.
#include <algorithm>
#include <map>

#include "analysis/explain/ties.hpp"
#include "base/clock.hpp"

namespace wavelens::analysis::explain {
namespace {

constexpr int64_t kShortestWait = 100 * kMicrosecond;
constexpr int64_t kBlur = 2 * kMillisecond;  // of when a sampled wait or piece ends
constexpr int kMostLookedAt = 64;

struct Wait : Interval {
  const Thread* thread = nullptr;
  StackId stack = 0;
};

// The end of a piece of work.
struct Sign {
  int64_t ts = 0;
  const Thread* thread = nullptr;
  bool is_stop = false;  // a wait follows, or the thread's end
  bool is_on_cpu = false;
};

// The last few in that time.
std::span<const Sign> signs_in(const std::vector<Sign>& signs, Interval time) {
  const auto end = std::ranges::upper_bound(signs, time.end, {}, &Sign::ts);
  const auto first = std::ranges::lower_bound(signs.begin(), end, time.start, {}, &Sign::ts);
  return {end - std::min<ptrdiff_t>(end - first, kMostLookedAt), end};
}

// By track and in order: the exact times at which a thread did something, and so cannot have been waiting.
using Deeds = std::vector<std::vector<Interval>>;

Deeds deeds_of(size_t track_count, const std::vector<Thread>& threads, const Graph& graph) {
  Deeds deeds(track_count);
  for (const Thread& thread : threads) {
    for (const Call* call : thread.calls) deeds[thread.track].push_back(*call);
  }
  for (const Edge& edge : graph.edges()) {
    const bool is_of_gpu = edge.tie == Tie::kLaunch || edge.tie == Tie::kDevice || edge.tie == Tie::kQueue;
    if (!is_of_gpu) deeds[edge.from.track].push_back({edge.from.ts, edge.from.ts + 1});
  }
  for (std::vector<Interval>& each : deeds) {
    if (!std::ranges::is_sorted(each, {}, &Interval::start)) std::ranges::sort(each, {}, &Interval::start);
  }
  return deeds;
}

class Family {
 public:
  Family(const model::Run& run, const Places& places, const Deeds& deeds, std::vector<const Thread*> threads,
         Graph& graph)
      : run_(run),
        is_trace_(run.is_imported()),
        places_(places),
        deeds_(deeds),
        threads_(std::move(threads)),
        graph_(graph) {
    for (const Thread* thread : threads_) read(*thread);
    std::ranges::sort(stops_, {}, &Sign::ts);
    for (const Thread* thread : threads_) {
      if (thread->launching.length() > 0 && launchers_.size() < kMostLookedAt) launchers_.push_back(thread);
      if (thread->is_main) exits_.push_back({thread->life.end, thread, true, true});
    }
    std::ranges::sort(exits_, {}, &Sign::ts);
    for (const Thread* thread : std::span(threads_).subspan(first_threads().size()))
      later_starts_.push_back({thread->life.start, thread});
    std::ranges::sort(later_starts_, {}, &Sign::ts);
  }

  void tie_waits() {
    std::vector<std::pair<Wait, Sign>> found;
    std::map<std::pair<const Thread*, const Thread*>, double> waited;  // by waiter and cause
    std::map<const Thread*, double> explained;
    const auto key = [&](const Wait& wait, const Sign& cause) {
      return std::pair(wait.thread, is_for_lock(wait) ? nullptr : cause.thread);
    };
    for (const Wait& wait : waits_) {
      const std::optional<Sign> cause = cause_of(wait);
      if (!cause) continue;
      found.emplace_back(wait, *cause);
      waited[key(wait, *cause)] += static_cast<double>(wait.length());
      explained[wait.thread] += static_cast<double>(wait.length());
    }
    // One wrong guess at a thread that only keeps time would chain the waiter to it for good.
    for (const auto& [wait, cause] : found) {
      const Thread& other = *cause.thread;
      const bool is_worker = other.cpu_time + other.runnable_time >=
                             (static_cast<double>(other.life.length()) - explained[&other]) / 4;
      const bool is_long = waited[key(wait, cause)] >= static_cast<double>(wait.thread->life.length()) / 20;
      // A sliver may only be where the samples of another wait were laid.
      const bool is_clear = wait.length() >= kBlur / 2;
      if (is_long ||
          (is_worker && is_clear && !is_for_lock(wait) && !was_told_to_stop(other, *wait.thread, wait.start)))
        tie(wait, cause);
    }
  }

  void tie_starts_and_ends() {
    std::map<uint32_t, const Thread*> mains;
    std::map<uint32_t, std::vector<int64_t>> joins;  // by process: when its main thread may have gone on
    for (const Thread* thread : threads_) {
      if (thread->is_main) mains[thread->process] = thread;
      joins[thread->process].push_back(thread->is_main ? thread->life.end : thread->life.start - 1);
    }
    for (const Wait& wait : waits_) {
      if (wait.thread->is_main) joins[wait.thread->process].push_back(wait.end);
    }
    for (auto& [process, times] : joins) std::ranges::sort(times);
    const Thread* first = std::ranges::min(threads_, {}, [](const Thread* each) { return each->life.start; });
    for (const Thread* thread : threads_) {
      const Thread& main = *mains[thread->process];
      const Moment start{thread->track, thread->life.start};
      if (thread != first)
        graph_.add({start_of(*thread, thread->is_main ? *first : main), start, 0, 0, Tie::kStart});
      if (thread->is_main || !has_finished_work(*thread) || thread->life.end >= main.life.end - kBlur)
        continue;
      const std::vector<int64_t>& times = joins[thread->process];
      const int64_t joined = *std::ranges::upper_bound(times, thread->life.end);
      if (was_told_to_stop(*thread, main, joined)) continue;
      graph_.add({{thread->track, thread->life.end}, {main.track, joined}, joined, 0, Tie::kThread});
    }
  }

 private:
  // Two threads with different work do not finish together by chance. The one that is waited for only briefly
  // was running until it was no longer wanted.
  bool was_told_to_stop(const Thread& thread, const Thread& waiter, int64_t ready) {
    if (std::abs(thread.life.end - ready) > thread.life.length() / 20) return false;
    const std::vector<Tally::Spot>& work = work_of(thread);
    return !work.empty() &&
           std::ranges::count(work_of(waiter), work[0].function, &Tally::Spot::function) == 0;
  }

  const std::vector<Tally::Spot>& work_of(const Thread& thread) {
    const auto [entry, is_new] = work_.try_emplace(&thread);
    if (!is_new) return entry->second;
    Tally tally;
    for (const Piece& piece : thread.pieces) {
      if (piece.state == State::kRunning) tally.add(piece.stack, piece.length());
    }
    return entry->second = tally.spots(places_);
  }

  // Then it is joined, even if that takes no time. A runtime's threads are only left behind.
  bool has_finished_work(const Thread& thread) const {
    if (thread.pieces.empty() || thread.cpu_time < static_cast<double>(thread.life.length()) / 4)
      return false;
    return std::ranges::none_of(thread.pieces, [&](const Piece& piece) {
      return places_.is_for(piece.stack, purpose::kCallsGpu | purpose::kCallsMpi | purpose::kIdles);
    });
  }

  bool is_for_lock(const Wait& wait) const {
    return places_.is_for(wait.stack, purpose::kLocks | purpose::kTakesGil);
  }

  bool is_wait(const Thread& thread, const Piece& piece) const {
    if (is_trace_) return is_handed_off(thread, piece);
    if (places_.is_for(piece.stack, purpose::kIdles)) return true;
    return piece.state == State::kBlocked &&
           places_.is_for(piece.stack, purpose::kAwaits | purpose::kReads) &&
           !places_.is_for(piece.stack, purpose::kCallsGpu | purpose::kCallsMpi);
  }

  bool is_waiting_at(const Thread& thread, int64_t ts) const {
    const auto piece = thread.first_after(ts);
    return piece != thread.pieces.end() && piece->start <= ts && is_wait(thread, *piece);
  }

  // A runtime's own threads sleep and poll whatever the program does.
  bool is_runtime_asleep(const Thread& thread, const Piece& piece) const {
    return piece.state == State::kBlocked && !thread.is_main && thread.calls.empty() &&
           places_.is_for(piece.stack, purpose::kCallsGpu | purpose::kCallsMpi);
  }

  // In a trace of calls, a wait for a helper shows as one unbroken call, most of which the helper's fill.
  bool is_handed_off(const Thread& thread, const Piece& piece) const {
    if (!thread.is_main || piece.length() < kMillisecond) return false;
    return std::ranges::any_of(threads_, [&](const Thread* helper) {
      if (helper == &thread || helper->launching.length() == 0) return false;
      const auto first = helper->first_after(piece.start);
      const auto end = helper->first_after(piece.end);
      return first != end && first->start >= piece.start && end[-1].end - first->start > piece.length() / 2;
    });
  }

  void read(const Thread& thread) {
    const size_t first_wait = waits_.size();
    const auto add_wait = [&](const Interval& time, StackId stack) {
      const bool goes_on = waits_.size() > first_wait && waits_.back().end == time.start;
      if (goes_on && waits_.back().stack == stack) return void(waits_.back().end = time.end);
      waits_.push_back({time, &thread, stack});
    };
    const Piece* last = nullptr;  // if it was work
    const auto stop = [&] {
      if (last != nullptr) stops_.push_back({last->end, &thread, true, last->state != State::kBlocked});
    };
    int64_t until = thread.life.start;
    for (const Piece& piece : thread.pieces) {
      // A traced helper is idle whenever it is in no call.
      const Interval gap{std::exchange(until, piece.end), piece.start};
      const bool was_idle = is_trace_ && !thread.is_main && gap.length() > kMillisecond;
      const bool waits = is_wait(thread, piece);
      if (was_idle) add_wait(gap, 0);
      if (waits) add_wait(piece, piece.stack);
      if (waits || was_idle) stop();
      last = !waits && !is_runtime_asleep(thread, piece) ? &piece : nullptr;
    }
    stop();
    split_at_deeds(thread, first_wait);
  }

  void split_at_deeds(const Thread& thread, size_t first_wait) {
    const std::vector<Wait> whole(waits_.begin() + static_cast<ptrdiff_t>(first_wait), waits_.end());
    waits_.resize(first_wait);
    const std::vector<Interval>& deeds = deeds_[thread.track];
    auto deed = deeds.begin();
    for (Wait wait : whole) {
      for (; deed != deeds.end() && deed->start < wait.end; ++deed) {
        if (deed->start - wait.start > kBlur / 2)
          waits_.push_back({{wait.start, deed->start}, &thread, wait.stack});
        wait.start = std::max(wait.start, deed->end);
      }
      if (wait.length() >= kShortestWait) waits_.push_back(wait);
    }
  }

  bool can_end(const Wait& wait, const Thread& other) const {
    if (&other == wait.thread || other.life.start >= wait.end - 1) return false;
    const bool is_near = other.process == wait.thread->process;
    if (is_for_lock(wait) || places_.is_for(wait.stack, purpose::kIdles | purpose::kStaysInProcess))
      return is_near;
    return !is_near || !places_.is_for(wait.stack, purpose::kReads);
  }

  // Threads that take turns to feed a GPU, as a framework's do for the backward pass, hand over too often for
  // samples to show it. Their calls are timed exactly.
  std::optional<Sign> last_launch(const Wait& wait) const {
    if (wait.thread->launching.length() == 0 || !places_.is_for(wait.stack, purpose::kStaysInProcess))
      return std::nullopt;
    std::optional<Sign> last;
    for (const Thread* other : launchers_) {
      const auto next = std::ranges::upper_bound(other->calls, wait.end, {}, &Call::end);
      if (!can_end(wait, *other) || next == other->calls.begin()) continue;
      const int64_t ts = next[-1]->end;
      if (ts > std::max(wait.start, wait.end - kBlur) && (!last || ts > last->ts))
        last = Sign{ts, other, false, true};
    }
    return last;
  }

  // A child's last sample can be long before its parent wakes, since the kernel first takes its memory apart.
  std::optional<Sign> last_exit(const Wait& wait) const {
    if (!places_.is_for(wait.stack, purpose::kAwaitsChild)) return std::nullopt;
    constexpr int64_t kUsualTeardown = 50 * kMillisecond;
    const int64_t earliest = std::max(wait.start, wait.end - std::max(wait.length() / 2, kUsualTeardown));
    std::optional<Sign> last;
    for (const Sign& exit : signs_in(exits_, {earliest, wait.end})) {
      const bool is_child =
          run_.processes[exit.thread->process].parent_pid == run_.processes[wait.thread->process].pid;
      if (is_child && can_end(wait, *exit.thread)) last = exit;
    }
    return last;
  }

  std::optional<Sign> cause_of(const Wait& wait) const {
    if (const std::optional<Sign> launch = last_launch(wait)) return launch;
    // The longer a wait, the less often the recorder looks whether it has ended.
    const int64_t blur = std::clamp(wait.length() / 16, kBlur, 40 * kMillisecond);
    // A holder that ends also wakes whoever joins it, which then stops too. That one has hardly worked. Nor
    // is the cause one that only woke later, as the reader of a pipe does when its writer ends.
    const auto is_likely = [&](const Sign& sign) {
      if (sign.ts >= wait.end && is_waiting_at(*sign.thread, wait.end - 1)) return false;
      return !is_for_lock(wait) ||
             sign.thread->cpu_time > static_cast<double>(sign.thread->life.length()) / 20;
    };
    const auto standing = [&](const Sign& sign) {
      return std::tuple(is_likely(sign), sign.is_stop, sign.is_on_cpu,
                        sign.thread->process == wait.thread->process, sign.ts);
    };
    std::optional<Sign> best;
    const Interval near{std::max(wait.end - blur, wait.start), wait.end + kBlur / 2};
    const auto consider = [&](const std::optional<Sign>& sign) {
      if (sign && (!best || standing(*sign) > standing(*best))) best = sign;
    };
    for (const Sign& stop : signs_in(stops_, near)) {
      if (can_end(wait, *stop.thread)) consider(stop);
    }
    if (best && is_likely(*best)) return best;
    const auto consider_work_of = [&](const Thread& other) {
      if (can_end(wait, other)) consider(last_work(other, {near.start, wait.end}));
    };
    for (const Thread* other : first_threads()) consider_work_of(*other);
    for (const Sign& start : signs_in(later_starts_, {INT64_MIN, wait.end})) consider_work_of(*start.thread);
    return best ? best : last_exit(wait);
  }

  void tie(const Wait& wait, const Sign& cause) {
    const Tie kind = places_.is_for(wait.stack, purpose::kTakesGil) ? Tie::kGil
                     : places_.is_for(wait.stack, purpose::kLocks)  ? Tie::kLock
                     : places_.is_for(wait.stack, purpose::kMeets)  ? Tie::kBarrier
                                                                    : Tie::kThread;
    const Moment end{wait.thread->track, wait.end};
    const Moment signal{cause.thread->track, std::min(cause.ts, wait.end - 1)};
    graph_.add({signal, end, wait.start, wait.stack, kind});
    if (kind == Tie::kBarrier)
      graph_.add({{end.track, wait.start}, {signal.track, signal.ts - 1}, signal.ts - 1, wait.stack, kind});
    if (is_for_lock(wait) || !cause.is_stop) return;
    // Those that finished their part earlier were waited for as well.
    for (const Sign& sign : signs_in(stops_, wait)) {
      if (sign.is_on_cpu && sign.thread != cause.thread && can_end(wait, *sign.thread))
        graph_.add({{sign.thread->track, sign.ts}, end, end.ts, wait.stack, kind});
    }
  }

  // Among very many, those that were started first hand the work out.
  std::span<const Thread* const> first_threads() const {
    return {threads_.data(), std::min<size_t>(threads_.size(), kMostLookedAt)};
  }

  std::optional<Sign> last_work(const Thread& thread, const Interval& time) const {
    auto piece = thread.first_after(time.end);
    if (piece != thread.pieces.end() && piece->start < time.end) ++piece;
    for (int tried = 0; tried < kMostLookedAt && piece != thread.pieces.begin(); ++tried) {
      if ((--piece)->end <= time.start) break;
      if (!is_wait(thread, *piece) && !is_runtime_asleep(thread, *piece))
        return Sign{std::min(piece->end, time.end), &thread, false, piece->state != State::kBlocked};
    }
    return std::nullopt;
  }

  // The usual starter, unless that seems to have been waiting. It may have gone on unseen in between, as a
  // shell does, and then the last that worked stands for it.
  Moment start_of(const Thread& thread, const Thread& usual) const {
    const int64_t start = thread.life.start;
    const Interval just_before{start - 2 * kBlur, start};
    if (const std::optional<Sign> sign = last_work(usual, just_before)) return {usual.track, sign->ts};
    std::optional<Sign> best;
    const auto consider = [&](const std::optional<Sign>& sign) {
      const bool is_near = sign && sign->thread->process == thread.process;
      if (sign && sign->thread != &thread && is_near != thread.is_main && (!best || sign->ts > best->ts))
        best = sign;
    };
    for (const Sign& stop : signs_in(stops_, {usual.life.start, start})) consider(stop);
    if (!best || best->ts < just_before.start) {
      for (const Thread* other : first_threads()) consider(last_work(*other, just_before));
    }
    return best ? Moment{best->thread->track, best->ts}
                : Moment{usual.track, std::min(start, usual.life.end)};
  }

  const model::Run& run_;
  bool is_trace_;  // of calls, from another tool
  const Places& places_;
  const Deeds& deeds_;
  std::vector<const Thread*> threads_;
  std::vector<const Thread*> launchers_;
  Graph& graph_;
  std::map<const Thread*, std::vector<Tally::Spot>> work_;  // once it has been asked for
  std::vector<Wait> waits_;
  std::vector<Sign> stops_;         // in order of time
  std::vector<Sign> exits_;         // of processes, likewise
  std::vector<Sign> later_starts_;  // likewise, of all but the first threads
};

}  // namespace

void tie_threads(const model::Run& run, const Places& places, const std::vector<Thread>& threads,
                 Graph& graph) {
  std::map<uint32_t, std::vector<const Thread*>> families;
  for (const Thread& thread : threads) families[thread.family].push_back(&thread);
  const Deeds deeds = deeds_of(run.tracks.size(), threads, graph);
  for (auto& [root, members] : families) {
    if (members.size() < 2) continue;
    Family family(run, places, deeds, std::move(members), graph);
    family.tie_waits();
    family.tie_starts_and_ends();
  }
}

}  // namespace wavelens::analysis::explain
