#include "analysis/explain/graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wavelens::analysis::explain {
namespace {

// The first three are in the order in which they are visited at one time.
enum Role : uint8_t { kEffect, kCause, kEnding, kEffectInWait };
constexpr uint32_t kEdgeMask = (1U << 30) - 1;

using Waits = std::span<const Graph::Wait>;

// The last that began before the time, or null.
const Graph::Wait* wait_before(Waits waits, int64_t ts) {
  const auto next =
      std::ranges::partition_point(waits, [&](const Interval& wait) { return wait.start < ts; });
  return next == waits.begin() ? nullptr : &next[-1];
}

int64_t own_time_at(const Graph::Wait* last, int64_t ts) {
  return last == nullptr ? ts : ts - last->before - (std::min(ts, last->end) - last->start);
}

// As wait_before, for times that never fall.
class WaitCursor {
 public:
  explicit WaitCursor(Waits waits) : waits_(waits) {}

  const Graph::Wait* before(int64_t ts) {
    while (next_ < waits_.size() && waits_[next_].start < ts) ++next_;
    return next_ == 0 ? nullptr : &waits_[next_ - 1];
  }

 private:
  Waits waits_;
  size_t next_ = 0;
};

// One track in a replay. Times count from the start of the window.
class Runner {
 public:
  Runner(std::vector<Change::Cut> cuts, Waits waits, int64_t start) : cuts_(std::move(cuts)), own_(start) {
    if (!std::ranges::is_sorted(cuts_, {}, &Interval::start))
      std::ranges::stable_sort(cuts_, {}, &Interval::start);
    WaitCursor cursor(waits);
    int64_t ts = start;
    for (Change::Cut& cut : cuts_) {
      for (int64_t* edge : {&cut.start, &cut.end}) {
        ts = std::max(ts, *edge);
        *edge = own_time_at(cursor.before(ts), ts);
      }
    }
  }

  void run_until(int64_t own) {
    const Interval step{std::exchange(own_, own), own};
    now += static_cast<double>(step.length());
    for (; next_ < cuts_.size() && cuts_[next_].start < own; ++next_) {
      now -= cuts_[next_].share * static_cast<double>(cuts_[next_].within(step).length());
      if (cuts_[next_].end > own) break;
    }
  }

  double now = 0;
  double awaited = 0;  // the latest arrival so far

 private:
  std::vector<Change::Cut> cuts_;  // in own time
  size_t next_ = 0;
  int64_t own_;
};

}  // namespace

void Graph::add(Edge edge) {
  const bool has_waited = edge.wait().within(window_).length() > 0;
  if (edge.to.ts <= window_.start || (edge.to.ts > window_.end && !has_waited)) return;
  if (edge.from.track == edge.to.track || edges_.size() > kEdgeMask) return;
  edge.to.ts = std::min(edge.to.ts, window_.end);
  edge.since = std::clamp(edge.since, window_.start, edge.to.ts);
  // A cause that is strictly earlier leaves no cycle, whatever clocks have said.
  edge.from.ts = std::clamp(edge.from.ts, window_.start, edge.to.ts - 1);
  if (has_waited) waits_[edge.to.track].push_back({edge.wait(), static_cast<uint32_t>(edges_.size())});
  edges_.push_back(edge);
}

void Graph::merge_waits() {
  for (std::vector<Wait>& waits : waits_) {
    if (!std::ranges::is_sorted(waits, {}, &Interval::start))
      std::ranges::stable_sort(waits, {}, &Interval::start);
    size_t count = 0;
    for (const Wait& wait : waits) {
      Wait* last = count == 0 ? nullptr : &waits[count - 1];
      if (last == nullptr || wait.start >= last->end) {
        waits[count++] = {{wait.start, wait.end}, wait.edge, last ? last->before + last->length() : 0};
      } else if (wait.end > last->end) {
        *last = {{last->start, wait.end}, wait.edge, last->before};
      }
    }
    waits.resize(count);
  }
}

void Graph::finish() {
  merge_waits();
  // Until they are in order, `own` is the time itself.
  nodes_.reserve(2 * edges_.size() + endings_.size());
  for (uint32_t id = 0; id < edges_.size(); ++id) {
    const Edge& edge = edges_[id];
    const int64_t delay = edge.since < edge.to.ts ? edge.to.ts - edge.from.ts : 0;
    nodes_.push_back({edge.from.ts, delay, edge.from.track, id & kEdgeMask, kCause});
    nodes_.push_back({edge.to.ts, 0, edge.to.track, id & kEdgeMask, kEffect});
  }
  for (const Moment& ending : endings_) nodes_.push_back({ending.ts, 0, ending.track, 0, kEnding});
  std::sort(nodes_.begin(), nodes_.end(),
            [](const Node& a, const Node& b) { return a.own != b.own ? a.own < b.own : a.role < b.role; });
  std::vector<WaitCursor> cursors(waits_.begin(), waits_.end());
  for (Node& node : nodes_) {
    const int64_t ts = node.own;
    const Wait* last = cursors[node.track].before(ts);
    node.own = own_time_at(last, ts);
    // What seems to happen during a wait can only be said to follow its start.
    if (last == nullptr || ts >= last->end) continue;
    node.delay += ts - last->start;
    if (node.role == kEffect) node.role = kEffectInWait;
  }
}

bool Graph::is_waiting(Moment moment) const {
  const Wait* last = wait_before(waits_[moment.track], moment.ts);
  return last != nullptr && moment.ts < last->end;
}

int64_t Graph::own_time(TrackId track, const Interval& time) const {
  const auto at = [&](int64_t ts) { return own_time_at(wait_before(waits_[track], ts), ts); };
  return time.length() == 0 ? 0 : at(time.end) - at(time.start);
}

int64_t Graph::replay(Change change) const {
  change.cuts.resize(waits_.size());
  std::vector<Runner> runners;
  runners.reserve(waits_.size());
  for (TrackId track = 0; track < waits_.size(); ++track)
    runners.emplace_back(std::move(change.cuts[track]), waits_[track], window_.start);
  std::vector<double> arrivals(edges_.size());
  double end = 0;
  for (const Node& node : nodes_) {
    Runner& runner = runners[node.track];
    runner.run_until(node.own);
    const double then = runner.now + static_cast<double>(node.delay);
    if (node.role == kEnding) {
      end = std::max(end, then);
    } else if (node.role == kCause) {
      arrivals[node.edge] = then;
    } else {
      if (!change.lifts || !change.lifts(edges_[node.edge]))
        runner.awaited = std::max(runner.awaited, arrivals[node.edge]);
      if (node.role == kEffect) runner.now = std::max(runner.now, runner.awaited);
    }
  }
  return window_.start + std::llround(std::min(end, 2 * static_cast<double>(window_.length())));
}

std::vector<Graph::Stretch> Graph::critical_path() const {
  std::vector<Stretch> path;
  if (endings_.empty()) return path;
  Moment at = std::ranges::max(endings_, {}, &Moment::ts);
  for (int64_t until = at.ts; at.ts > window_.start;) {
    const Wait* wait = wait_before(waits_[at.track], at.ts);
    if (wait != nullptr && at.ts < wait->end) {
      at.ts = wait->start;
      if (at.ts > window_.start) continue;
    }
    // The time that a cause took to have its effect is the later track's.
    const Edge* edge = wait == nullptr || at.ts == window_.start ? nullptr : &edges_[wait->edge];
    const int64_t start = edge == nullptr ? window_.start : edge->from.ts;
    path.push_back({{start, std::exchange(until, start)}, at.track, edge});
    if (edge == nullptr) break;
    at = edge->from;
  }
  std::reverse(path.begin(), path.end());
  return path;
}

}  // namespace wavelens::analysis::explain
