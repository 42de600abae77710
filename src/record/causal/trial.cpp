#include "record/causal/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "format/batch_builder.hpp"
#include "format/causal/names.hpp"

namespace wavelens::record {
namespace {

namespace value = format::causal::value;
namespace kind = format::causal::kind;

format::StackId stack_of(const CodePlace& place, format::BatchBuilder& builder) {
  const bool is_python = place.module.kind == format::ModuleKind::kPython;
  const format::Location location{format::LocationKind::kNamed,
                                  builder.string(base_name(place.module.path)),
                                  place.line,
                                  builder.string(place.function),
                                  builder.string(place.file),
                                  is_python ? format::FrameKind::kPython : format::FrameKind::kNative};
  std::vector<format::Location>& locations = builder.batch().locations;
  locations.push_back(location);
  return builder.node(0, static_cast<uint32_t>(locations.size() - 1));
}

}  // namespace

std::string name_of(const ring::ProgressPoint& point) {
  return {point.name, std::min<size_t>(point.name_size, sizeof point.name)};
}

std::string chosen_point(const ring::ProgressPoint& point, const NameFilter& choice) {
  const ring::ProgressPoint::Kind sort = point.kind;
  if (sort == ring::ProgressPoint::kUnready) return "";
  const std::string name = name_of(point);
  if (!choice.admits(name)) return "";
  return fmt::format("{}:{}", sort == ring::ProgressPoint::kLatency ? kind::kLatency : kind::kThroughput,
                     name);
}

Trial::Trial(ring::Board& board, const RunClock& clock, const ring::Experiment& experiment)
    : board_(board),
      clock_(clock),
      experiment_(experiment),
      start_ns_(monotonic_ns()),
      before_(read_totals()) {
  renew();
  board_.experiment = std::bit_cast<uint64_t>(experiment);
}

Trial::~Trial() {
  board_.experiment = 0;
}

void Trial::renew() const {
  constexpr int64_t kLongestSilence = 5 * kSecond;
  board_.lapse_ticks = clock_.ticks_at(monotonic_ns() + kLongestSilence);
}

// A visit that comes between the two reads would put them out of step.
Trial::Reading Trial::read(const ring::ProgressPoint& point) {
  constexpr int kMostAttempts = 8;
  Reading reading{point.visits, point.total};
  for (int attempt = 0; attempt < kMostAttempts && reading.visits != point.visits; ++attempt)
    reading = {point.visits, point.total};
  return reading;
}

void Trial::watch_points(const NameFilter& choice) {
  const bool is_first = std::exchange(watched_ns_, monotonic_ns()) == 0;
  for (size_t i = 0; i < watches_.size(); ++i) {
    Watch& watch = watches_[i];
    const Reading before = std::exchange(watch.last, read(board_.points[i]));
    if (is_first || watch.last.visits == before.visits) continue;
    watch.last_ns = watched_ns_;
    if (!watch.first) begin_measuring(i, choice);
  }
}

void Trial::watch_from_last_visit(size_t point, const NameFilter& choice) {
  watch_points(choice);
  begin_measuring(point, choice);
}

void Trial::begin_measuring(size_t point, const NameFilter& choice) {
  Watch& watch = watches_[point];
  watch.first = watch.last;
  watch.first_ns = watch.last_ns = watched_ns_;
  watch.point = chosen_point(board_.points[point], choice);
}

int64_t Trial::measured_ns(size_t point) const {
  const Watch& watch = watches_[point];
  return watch.visits() == 0 ? 0 : watch.last_ns - watch.first_ns;
}

bool Trial::is_at_a_visit() const {
  return std::ranges::max_element(watches_, {}, &Watch::visits)->last_ns == watched_ns_;
}

uint64_t Trial::measured_visits() const {
  return std::ranges::max_element(watches_, {}, &Watch::visits)->visits();
}

format::Batch Trial::finish_at_points(const PlaceBook& places, const Numbers& numbers) const {
  std::vector<Measure> measures;
  for (const Watch& watch : watches_) {
    if (!watch.first || watch.point.empty() || watch.last.visits == watch.first->visits) continue;
    measures.push_back({watch.point, static_cast<int64_t>(watch.last.visits - watch.first->visits),
                        ns_in(ring::ticks_between(watch.first->total, watch.last.total))});
  }
  return span(places, numbers, monotonic_ns(), measures);
}

format::Batch Trial::finish_with_run(const PlaceBook& places, const Numbers& numbers, int64_t end_ns) const {
  return span(places, numbers, end_ns, {{std::string(kind::kEndToEnd), 1, end_ns - start_ns_ - delay_ns()}});
}

Trial::Totals Trial::read_totals() const {
  return {board_.delay, experiment_.speedup == 0 ? 0 : board_.place_ns[experiment_.place].load(),
          board_.sampled_ns, board_.place_ns[ring::kUnknownPlace], board_.preempted_ns};
}

int64_t Trial::ns_in(int64_t ticks) const {
  constexpr double kMostCredible = 1e17;
  return std::llround(
      std::clamp(static_cast<double>(ticks) * clock_.ns_per_tick(), -kMostCredible, kMostCredible));
}

// The batch has no clock, so its times are those of the day.
format::Batch Trial::span(const PlaceBook& places, const Numbers& numbers, int64_t end_ns,
                          const std::vector<Measure>& measures) const {
  constexpr uint64_t kTrackKey = 2;
  format::BatchBuilder builder;
  const CodePlace* place = experiment_.speedup == 0 ? nullptr : &places[experiment_.place];
  builder.batch().spans.push_back(
      {.track = builder.track({kTrackKey, format::TrackKind::kCommand, "experiments"}),
       .ticks = static_cast<uint64_t>(start_ns_ - clock_.start_monotonic_ns() + clock_.start_unix_ns()),
       .duration_ns = end_ns - start_ns_,
       .category = builder.string(format::causal::kCategory),
       .name = builder.string(place == nullptr ? format::causal::kBaseline : place->name()),
       .stack = place == nullptr ? 0 : stack_of(*place, builder)});
  const auto add = [&](std::string_view name, auto number) {
    builder.batch().span_values.push_back({0, builder.string(name), static_cast<int64_t>(number)});
  };
  const Totals after = read_totals();
  add(value::kSpeedup, experiment_.speedup);
  add(value::kSeries, numbers.series);
  add(value::kRun, numbers.run);
  add(value::kDelay, delay_ns());
  add(value::kPlaceCpu, after.place_ns - before_.place_ns);
  add(value::kCpu, after.sampled_ns - before_.sampled_ns);
  add(value::kUnplacedCpu, after.unplaced_ns - before_.unplaced_ns);
  add(value::kPreempted, after.preempted_ns - before_.preempted_ns);
  if (cycles_ != 0) add(value::kCycles, cycles_);
  for (const Measure& measure : measures) {
    add(std::string(value::kCountPrefix) + measure.subject, measure.count);
    add(std::string(value::kTimePrefix) + measure.subject, measure.time_ns);
  }
  return builder.take();
}

}  // namespace wavelens::record
