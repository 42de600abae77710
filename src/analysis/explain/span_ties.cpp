#include <algorithm>

#include "analysis/explain/ties.hpp"

namespace wavelens::analysis::explain {
namespace {

// Those of one process that all hold one instant are the members of one barrier.
void tie_barriers(const model::Run& run, std::vector<ThreadSpan>& spans, Graph& graph) {
  const auto process = [&](const ThreadSpan& span) { return run.tracks[span.track].process; };
  std::ranges::sort(spans, {}, [&](const ThreadSpan& span) { return std::pair(process(span), span.start); });
  for (auto first = spans.begin(), end = first; first != spans.end(); first = end) {
    int64_t first_exit = first->end;
    for (++end; end != spans.end() && process(*end) == process(*first) && end->start < first_exit; ++end)
      first_exit = std::min(first_exit, end->end);
    const ThreadSpan& last = end[-1];
    for (auto member = first; member + 1 != end; ++member) {
      const int64_t full = last.start;
      graph.add({{last.track, full}, {member->track, full}, member->start, member->stack, Tie::kBarrier});
      graph.add(
          {{member->track, member->start}, {last.track, full - 1}, full - 1, last.stack, Tie::kBarrier});
    }
  }
}

}  // namespace

void tie_spans(const model::Run& run, const Interval& window, const Places& places, Events& events,
               Graph& graph) {
  tie_barriers(run, events.barriers, graph);
  std::vector<double> waited(run.tracks.size());
  for (const Edge& edge : events.links) {
    if (edge.tie == Tie::kLock)
      waited[edge.to.track] += static_cast<double>(edge.wait().within(window).length());
  }
  for (const Edge& edge : std::exchange(events.links, {})) {
    // The order in which threads get a lock is chance, so a rare wait for one must not chain them together.
    constexpr double kLeastShare = 0.02;
    if (edge.tie == Tie::kLock && waited[edge.to.track] < kLeastShare * static_cast<double>(window.length()))
      continue;
    // The GIL is a condition too. Samples tell its waits from the others, and these spans do not.
    const bool is_of_python = run.paths.frames[places.frame_of(edge.stack)].kind == model::FrameKind::kPython;
    if (edge.tie == Tie::kThread && is_of_python) continue;
    graph.add(edge);
    if (edge.tie != Tie::kBarrier) continue;
    const Moment last{edge.from.track, edge.from.ts - 1};
    graph.add({{edge.to.track, edge.since}, last, last.ts, edge.stack, Tie::kBarrier});
  }
}

}  // namespace wavelens::analysis::explain
