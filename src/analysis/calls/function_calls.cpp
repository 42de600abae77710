#include "analysis/calls/function_calls.hpp"

#include <map>
#include <tuple>

#include "analysis/gpu/pauses.hpp"
#include "analysis/profile.hpp"
#include "base/pair_ids.hpp"
#include "base/sorter.hpp"
#include "binary/cache.hpp"
#include "binary/draft_file.hpp"
#include "format/directory.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

struct Call {
  int64_t start = 0;
  int64_t end = 0;
  model::SpanId id = 0;
  model::TrackId track = 0;
  model::StringId name = 0;
  model::StackId stack = 0;

  // Each comes before those inside it. Of two that coincide, the one that was stored later is the outer.
  bool operator<(const Call& other) const {
    return std::tie(track, other.end, start, other.id) < std::tie(other.track, end, other.start, id);
  }
};

// Takes each track's calls from the last to end, so that only the enclosing ones need be remembered.
class Tally {
 public:
  explicit Tally(const Selection& selection)
      : selection_(selection), run_(selection.run()), pauses_(run_), tracks_(run_.tracks.size()) {
    const model::TimeRange time = selection.filter().time;
    from_ = time.low;
    kept_from_ = std::max(from_, run_.number_fact(format::kDiscardedUntilFact).value_or(INT64_MIN));
    until_ = model::saturating_sum(time.high, 1);
  }

  void add(const Call& call) {
    TrackState& track = turn_to(call.track);
    const uint32_t index = selection_.has_stack(call.stack) ? function_of(call.name, call.stack) : kNone;
    if (index != kNone && call.start >= from_)
      functions_[index].durations.add(model::saturating_sum(call.end, -call.start));
    if (call.start == call.end) return;  // it has no time, so its place among the others does not matter
    check_order(track, call);
    for (; call.start < track.open.back().start; track.open.pop_back()) leave(track.open.back());

    // Imported calls may cross. What they share goes to the later one, so that no time counts twice.
    Open& caller = track.open.back();
    const int64_t end = std::min(call.end, caller.taken_from);
    const int64_t length = recorded_length(track, call.start, end);
    caller.taken_from = std::min(caller.taken_from, call.start);
    if (caller.function != kNone) model::add_to(functions_[caller.function].self, -length);
    track.open.push_back({call.start, end, index});
    if (index == kNone) return;
    FunctionCalls& function = functions_[index];
    model::add_to(function.self, length);
    if (depths_[index]++ == 0) model::add_to(function.total, length);
  }

  // If not, the times are wrong.
  bool is_in_order() const { return is_in_order_; }

  // Ends the tally's use.
  std::vector<FunctionCalls> finish() {
    add_untimed();
    std::erase_if(functions_,
                  [](const FunctionCalls& function) { return function.calls() == 0 && function.total == 0; });
    return std::move(functions_);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Open {
    int64_t start = INT64_MIN;
    int64_t taken_from = INT64_MAX;  // its time from here on has been given out
    uint32_t function = kNone;
  };
  struct TrackState {
    std::vector<Open> open{Open{}};  // the first stands for the thread
    int64_t last_end = INT64_MAX;
    int64_t last_start = INT64_MIN;
    const std::vector<Interval>* pauses = nullptr;
  };

  void check_order(TrackState& track, const Call& call) {
    if (std::tie(call.end, track.last_start) > std::tie(track.last_end, call.start)) is_in_order_ = false;
    track.last_end = call.end;
    track.last_start = call.start;
  }

  // No call was seen in a pause, so its time cannot be told from that of the callees.
  int64_t recorded_length(const TrackState& track, int64_t start, int64_t end) const {
    const Interval whole{bounded_time(std::max(start, kept_from_)), bounded_time(std::min(end, until_))};
    int64_t length = whole.length();
    for (auto pause = std::ranges::upper_bound(*track.pauses, whole.start, {}, &Interval::end);
         pause != track.pauses->end() && pause->start < whole.end; ++pause)
      length -= pause->within(whole).length();
    return length;
  }

  void leave(const Open& call) {
    if (call.function != kNone) --depths_[call.function];
  }

  TrackState& turn_to(model::TrackId id) {
    TrackState& track = tracks_[id];
    const model::TrackId last = std::exchange(track_, id);
    if (last == id) return track;
    const uint32_t process = run_.tracks[id].process;
    const auto [pauses, is_new] = pauses_by_process_.try_emplace(process);
    if (is_new) pauses->second = pauses_.of({process});
    track.pauses = &pauses->second;
    if (last != model::kNoTrack) {
      for (const Open& call : tracks_[last].open) leave(call);
    }
    for (const Open& call : track.open) {
      if (call.function != kNone) ++depths_[call.function];
    }
    return track;
  }

  uint32_t function_of(model::StringId name, model::StackId stack) {
    const model::FrameId frame = called_frame(run_, stack);
    const auto [index, is_new] = indexes_.intern(name, frame, functions_.size());
    if (is_new) {
      functions_.push_back({name, frame});
      depths_.push_back(0);
    }
    return index;
  }

  // They have only a path, so they go to the function whose spans have that. An export keeps only its name.
  void add_untimed() {
    const std::optional<model::MetricId> metric = run_.find_metric(format::metric::kUntimedCalls);
    if (!metric) return;
    const bool goes_by_name = run_.is_imported();
    std::map<uint32_t, uint32_t> timed;
    for (uint32_t index = 0; index < functions_.size(); ++index)
      timed[goes_by_name ? functions_[index].name : functions_[index].frame] = index;
    for (const model::StackTotal& total : stack_totals(selection_, *metric)) {
      const model::FrameId frame = called_frame(run_, total.stack);
      const model::StringId name = run_.function_row(frame).name;
      const auto found = timed.find(goes_by_name ? name : frame);
      const uint32_t index = found != timed.end() ? found->second : function_of(name, total.stack);
      model::add_to(functions_[index].untimed, total.value);
    }
  }

  const Selection& selection_;
  const model::Run& run_;
  Pauses pauses_;
  std::map<uint32_t, std::vector<Interval>> pauses_by_process_;
  int64_t from_;
  int64_t kept_from_;
  int64_t until_;
  std::vector<FunctionCalls> functions_;
  std::vector<uint32_t> depths_;  // by function, on the present track
  PairIds indexes_;
  std::vector<TrackState> tracks_;
  model::TrackId track_ = model::kNoTrack;
  bool is_in_order_ = true;
};

// A call that is not selected may still have time that is, or take time from one that is.
void for_each_call_backwards(const Selection& selection, const auto& visit) {
  Filter wider = selection.filter();
  wider.names.clear();
  wider.time.low = INT64_MIN;
  Selection(selection.run(), std::move(wider))
      .for_each_span_backwards(
          format::category::kFunction, [&](const model::Span& span, const SpanValues& values) {
            const int64_t end = model::saturating_sum(span.ts, std::max<int64_t>(span.duration, 0));
            visit(Call{span.ts, end, values.id(), span.track, span.name, span.stack});
          });
}

std::vector<FunctionCalls> sort_and_tally(const Selection& selection) {
  constexpr size_t kMostHeld = 1 << 20;
  const binary::DraftFile draft = binary::DraftFile::on_disk(binary::cache_directory("exports"));
  IndexFile spill(draft.fd());
  Sorter<Call> calls(spill, kMostHeld);
  const size_t list = calls.add_list();
  for_each_call_backwards(selection, [&](const Call& call) { calls.add(list, call); });
  Tally tally(selection);
  calls.for_each(list, [&](const Call& call) { tally.add(call); });
  return tally.finish();
}

}  // namespace

// Recorded calls are stored as they end, and so are most imported ones. Only the rest need sorting.
std::vector<FunctionCalls> function_calls(const Selection& selection) {
  Tally tally(selection);
  for_each_call_backwards(selection, [&](const Call& call) { tally.add(call); });
  return tally.is_in_order() ? tally.finish() : sort_and_tally(selection);
}

model::FrameId called_frame(const model::Run& run, model::StackId stack) {
  const model::CallPaths& paths = run.paths;
  while (paths.frames[paths.nodes[stack].frame].kind == model::FrameKind::kInline &&
         paths.nodes[stack].parent != 0)
    stack = paths.nodes[stack].parent;
  return paths.nodes[stack].frame;
}

}  // namespace wavelens::analysis
