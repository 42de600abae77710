#include "analysis/parallel/delays.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {

Delays::Delays(const model::Run& run) : run_(run) {
  for (model::TrackId track = 0; track < run.tracks.size(); ++track) {
    const model::Track& row = run.tracks[track];
    if (row.tid != 0 && row.is_of_process() && row.tid == run.process_of(track).pid)
      main_threads_[row.process] = track;
  }
}

bool Delays::add(const Wait& wait, bool is_wanted) {
  if (wait.match.waited < kMillisecond) return false;
  Delay delay{wait.span.ts, wait.match.waited, wait.match.other_track};
  if (is_on_worker(wait.match.other_stack)) {
    const auto main = main_threads_.find(run_.tracks[delay.late].process);
    if (main != main_threads_.end()) delay.late = main->second;
  }
  // A thread goes on while its kernel waits.
  if (wait.track == wait.span.track) by_waiter_[wait.track].push_back(delay);
  if (is_wanted) wanted_.push_back(delay);
  return true;
}

bool Delays::is_on_worker(model::StackId stack) {
  const auto [entry, is_new] = worker_stacks_.try_emplace(stack);
  for (; is_new && stack != 0; stack = run_.paths.nodes[stack].parent)
    entry->second |= run_.function_of(run_.paths.nodes[stack].frame) == format::label::kOnWorker;
  return entry->second;
}

void Delays::trace(const std::function<void(const Delay&, model::TrackId)>& visit) {
  for (auto& [track, delays] : by_waiter_) std::ranges::sort(delays, {}, &Delay::start);
  for (const Delay& delay : wanted_) visit(delay, origin_of(delay));
}

// It goes by who was waiting for whom in the middle of the delay. Errors of clocks could make that a circle.
model::TrackId Delays::origin_of(const Delay& delay) const {
  constexpr int kLongestChain = 64;
  const int64_t middle = model::saturating_sum(delay.start, delay.length / 2);
  model::TrackId track = delay.late;
  for (int step = 0; step < kLongestChain; ++step) {
    const auto own = by_waiter_.find(track);
    if (own == by_waiter_.end()) break;
    const auto next = std::ranges::upper_bound(own->second, middle, {}, &Delay::start);
    if (next == own->second.begin() || model::saturating_sum((next - 1)->start, (next - 1)->length) <= middle)
      break;
    track = (next - 1)->late;
  }
  return track;
}

}  // namespace wavelens::analysis
