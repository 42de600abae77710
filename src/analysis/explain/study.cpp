#include "analysis/explain/study.hpp"

#include <algorithm>
#include <map>

#include "analysis/explain/ties.hpp"

namespace wavelens::analysis::explain {
namespace {

Interval window_of(const model::Run& run, model::TimeRange time) {
  constexpr int64_t kLatest = INT64_MAX / 16;  // so that sums of a few times cannot overflow
  const int64_t end = std::clamp<int64_t>(std::min(run.end_ns(), time.high), 0, kLatest) + 1;
  return {std::clamp<int64_t>(time.low, 0, end), end};
}

// `pieces` are in order of their starts, and the first is the first that ends within the stretch.
template <class Iterator>
void divide(const Graph::Stretch& stretch, Iterator piece, Iterator end,
            const std::function<void(const Step&)>& visit) {
  int64_t ts = stretch.start;
  for (; piece != end && piece->start < stretch.end; ++piece) {
    const Interval part = piece->within({ts, stretch.end});
    if (part.length() == 0) continue;
    if (part.start > ts) visit({{{ts, part.start}}, stretch.track});
    Step step{piece->during(part), stretch.track};
    if constexpr (std::is_same_v<std::iter_value_t<Iterator>, Work>) step.work = &*piece;
    visit(step);
    ts = part.end;
  }
  if (ts < stretch.end) visit({{{ts, stretch.end}}, stretch.track});
}

}  // namespace

Study::Study(const model::Run& of_run, model::TimeRange time)
    : run(of_run),
      window(window_of(run, time)),
      is_part(window.end < run.last_event_ns),
      places(run),
      events(read_events(run, window)),
      graph(run.tracks.size(), window),
      threads_by_track_(run.tracks.size()) {
  graph.reserve(2 * events.work.size() + events.links.size() + events.barriers.size());
  tie_gpu_work(run, window, events, graph);
  tie_spans(run, window, places, events, graph);
  graph.merge_waits();
  threads = lay_out_threads(run, window, places, graph, events);
  for (Thread& thread : threads) remove_waits(graph, thread);
  tie_threads(run, places, threads, graph);
  add_endings();
  graph.finish();
  for (Thread& thread : threads) {
    remove_waits(graph, thread);
    threads_by_track_[thread.track] = &thread;
  }
  path = graph.critical_path();
  if (!path.empty()) extent = {path.front().start, path.back().end};
  find_slack();
}

// A helper's wait whose cause was not found would stay as long in every replay, and so would set a floor
// under the run. Off the critical path, it was more likely waiting for what is on it.
void Study::find_slack() {
  std::vector<std::vector<Interval>> on_path(run.tracks.size());
  for (const Graph::Stretch& stretch : path) on_path[stretch.track].push_back(stretch);
  for (const Thread& thread : threads) {
    const std::vector<Interval>& stretches = on_path[thread.track];
    for (const Piece& piece : thread.pieces) {
      if (piece.state != State::kBlocked || !places.is_for(piece.stack, purpose::kAwaits)) continue;
      const auto next = std::ranges::upper_bound(stretches, piece.start, {}, &Interval::end);
      if (next == stretches.end() || next->start >= piece.end) slack_.cut(thread.track, piece);
    }
  }
}

// A family is done when the main thread that lived longest is. A job's launcher only watches its ranks.
void Study::add_endings() {
  const auto is_rank = [&](const Thread& thread) { return run.processes[thread.process].rank >= 0; };
  const bool is_job = std::ranges::any_of(threads, is_rank);
  std::map<uint32_t, const Thread*> lasts;
  for (const Thread& thread : threads) {
    if (!thread.is_main || is_rank(thread) != is_job) continue;
    const Thread*& last = lasts[thread.family];
    if (last == nullptr || thread.life.end > last->life.end) last = &thread;
  }
  // A child that only just outlives its parent was ended by it.
  for (const Thread& thread : threads) {
    const auto last = lasts.find(thread.family);
    if (!thread.is_main || last == lasts.end() || thread.life.start >= last->second->life.start) continue;
    if (last->second->life.end - thread.life.end < last->second->life.length() / 50) last->second = &thread;
  }
  for (const auto& [family, last] : lasts) graph.add_ending({last->track, last->life.end});
}

void Study::for_each_step(const std::function<void(const Step&)>& visit) const {
  for (const Graph::Stretch& stretch : path) {
    if (const Thread* thread = thread_of(stretch.track)) {
      divide(stretch, thread->first_after(stretch.start), thread->pieces.end(), visit);
      continue;
    }
    const std::span<const Work> queue(std::ranges::lower_bound(events.work, stretch.track, {}, &Work::track),
                                      std::ranges::upper_bound(events.work, stretch.track, {}, &Work::track));
    const auto next = std::ranges::upper_bound(queue, stretch.start, {}, &Work::start);
    divide(stretch, next == queue.begin() ? next : next - 1, queue.end(), visit);
  }
}

int64_t Study::saving(Change change) const {
  for (TrackId track = 0; track < slack_.cuts.size(); ++track) {
    for (const Change::Cut& cut : slack_.cuts[track]) change.cut(track, cut);
  }
  return std::max<int64_t>(extent.end - graph.replay(std::move(change)), 0);
}

}  // namespace wavelens::analysis::explain
