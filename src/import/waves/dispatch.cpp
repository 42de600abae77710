#include "import/waves/dispatch.hpp"

#include <fmt/core.h>

#include "format/waves.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::waves {
namespace {

namespace said = format::waves;
using said::Pipe;

constexpr size_t kNoStep = SIZE_MAX;

Pipe pipe_of(int64_t category, std::string_view text) {
  constexpr Pipe kPipes[] = {Pipe::kOther,  Pipe::kScalarMemory, Pipe::kScalar, Pipe::kVectorMemory,
                             Pipe::kFlat,   Pipe::kShared,       Pipe::kVector, Pipe::kBranch,
                             Pipe::kBranch, Pipe::kImmediate,    Pipe::kOther,  Pipe::kMessage,
                             Pipe::kRay};
  if (category < 0 || category >= std::ssize(kPipes)) return Pipe::kOther;
  const bool is_matrix = kPipes[category] == Pipe::kVector &&
                         amd::has_any(text.substr(0, 8), {"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"});
  return is_matrix ? Pipe::kMatrix : kPipes[category];
}

// A span has one cause, so of the operations that a wait blocks on, only the latest gets a link to it.
struct Awaiting {
  size_t wait = kNoStep;    // of an operation
  size_t latest = kNoStep;  // of a wait
};

std::vector<Awaiting> awaiting_of(const Wave& wave, const std::vector<WaitRole>& roles) {
  std::vector<Awaiting> steps(wave.steps.size());
  WaitTracker tracker;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const size_t operation : tracker.add(i, roles[wave.steps[i].line])) {
      if (steps[operation].wait != kNoStep) continue;
      steps[operation].wait = i;
      if (steps[i].latest == kNoStep || steps[i].latest < operation) steps[i].latest = operation;
    }
  }
  return steps;
}

// The share of a period in which a unit was busy. Most of these count in fours of cycles, over four SIMDs.
struct Utilisation {
  std::string_view counter;
  std::string_view name;
  double most_per_cycle = 1;
};
constexpr Utilisation kUtilisations[] = {
    {"SQ_BUSY_CU_CYCLES", "busy_percent"},   {"SQ_VALU_MFMA_BUSY_CYCLES", "matrix_percent", 4},
    {"SQ_ACTIVE_INST_VALU", "valu_percent"}, {"SQ_ACTIVE_INST_SCA", "salu_percent"},
    {"SQ_ACTIVE_INST_LDS", "lds_percent"},   {"SQ_ACTIVE_INST_VMEM", "vmem_percent"},
    {"SQ_ACTIVE_INST_FLAT", "flat_percent"}, {"SQ_ACTIVE_INST_MISC", "misc_percent"}};

bool are_of_same_counters(const Reading& a, const Reading& b) {
  return std::tie(a.engine, a.unit, a.bank) == std::tie(b.engine, b.unit, b.bank);
}

// Periods in which nothing was counted have no reading, so it is the shortest gap. 0 if there is none.
int64_t period_of(const std::vector<Reading>& sorted) {
  int64_t period = 0;
  for (size_t i = 1; i < sorted.size(); ++i) {
    const Reading& a = sorted[i - 1];
    const Reading& b = sorted[i];
    if (!are_of_same_counters(a, b) || a.time == b.time) continue;
    period = period == 0 ? b.time - a.time : std::min(period, b.time - a.time);
  }
  return period;
}

}  // namespace

Dispatch::Dispatch(Trace& trace, std::string_view name, int64_t& wave_count)
    : trace_(trace),
      process_(trace.add_process({.name = std::string(name)})),
      listing_(trace),
      wave_count_(wave_count) {}

TrackId Dispatch::track_of(const Slot& slot) {
  if (const auto known = tracks_.find(slot); known != tracks_.end()) return known->second;
  const std::string name =
      fmt::format("SE{} CU{} SIMD{} slot {}", slot.engine, slot.unit, slot.simd, slot.slot);
  return tracks_[slot] = trace_.add_track(process_, {.kind = format::TrackKind::kWaveSlot, .name = name});
}

TrackId Dispatch::own_track() {
  if (!own_track_) own_track_ = trace_.add_track(process_, {.kind = format::TrackKind::kProcess});
  return *own_track_;
}

void Dispatch::add_wave_span(const Slot& slot, int64_t begin, int64_t end, StringId kernel,
                             std::optional<int64_t> steps) {
  namespace value = said::value;
  std::vector<Value> values = {
      {trace_.string(value::kWave), ++wave_count_}, {trace_.string(value::kBeginCycle), begin},
      {trace_.string(value::kEngine), slot.engine}, {trace_.string(value::kUnit), slot.unit},
      {trace_.string(value::kSimd), slot.simd},     {trace_.string(value::kSlot), slot.slot}};
  if (steps) values.push_back({trace_.string(value::kSteps), *steps});
  trace_.add_span({track_of(slot), begin, end - begin, trace_.string(said::kWave), kernel}, values);
  see(begin);
}

void Dispatch::add_wave(const Wave& wave, int64_t generation) {
  const StringId kernel =
      wave.steps.empty() ? listing_.function_at({-1, -1}) : listing_[wave.steps.front().line].function;
  add_wave_span(wave.slot, wave.begin, wave.end, kernel, std::ssize(wave.steps));
  traced_beginnings_.emplace(wave.slot, wave.begin);
  add_steps(wave, generation);
  add_states(wave);
}

void Dispatch::add_steps(const Wave& wave, int64_t generation) {
  while (roles_.size() < listing_.size())
    roles_.emplace_back(trace_.text(listing_[static_cast<uint32_t>(roles_.size())].text), generation);
  const std::vector<Awaiting> awaiting = awaiting_of(wave, roles_);
  const auto link = [&](size_t step) { return static_cast<uint64_t>(wave_count_) << 32 | step; };
  const TrackId track = track_of(wave.slot);
  const StringId category = trace_.string(said::kInstruction);
  const MetricId metrics[] = {trace_.metric(said::kLatencyMetric, "count"),
                              trace_.metric(said::kStallMetric, "count"),
                              trace_.metric(said::kIdleMetric, "count")};
  namespace value = said::value;
  std::vector<Value> values;
  for (const std::string_view name : {value::kWave, value::kStep, value::kAddress, value::kPipe,
                                      value::kStall, value::kIdle, value::kAwaitedAt})
    values.push_back({trace_.string(name)});

  int64_t busy_until = wave.begin;
  for (size_t i = 0; i < wave.steps.size(); ++i) {
    const Step& step = wave.steps[i];
    Listing::Line& line = listing_[step.line];
    const int64_t idle = as_length(step.time - busy_until);
    busy_until = std::max(busy_until, step.time + step.duration);
    line.costs = {line.costs.hits + 1, line.costs.latency + step.duration, line.costs.stall + step.stall,
                  line.costs.idle + idle};
    const auto [wait, latest] = awaiting[i];
    const int64_t numbers[] = {wave_count_,
                               static_cast<int64_t>(i),
                               line.place.address,
                               static_cast<int64_t>(pipe_of(step.category, trace_.text(line.text))),
                               step.stall,
                               idle,
                               static_cast<int64_t>(wait)};
    for (size_t at = 0; at < values.size(); ++at) values[at].whole = numbers[at];
    trace_.add_span(
        {track, step.time, step.duration, category, line.text, -1, 0, line.stack,
         wait != kNoStep && awaiting[wait].latest == i ? link(wait) : 0, latest != kNoStep ? link(i) : 0},
        std::span(values).first(values.size() - (wait == kNoStep ? 1 : 0)));
    const int64_t cycles[] = {step.duration, step.stall, idle};
    for (size_t at = 0; at < std::size(cycles); ++at) {
      if (cycles[at] != 0) trace_.add_sample(track, metrics[at], step.time, cycles[at], line.stack);
    }
  }
}

void Dispatch::add_states(const Wave& wave) {
  const Value number[] = {{trace_.string(said::value::kWave), wave_count_}};
  const TrackId track = track_of(wave.slot);
  int64_t time = wave.begin;
  for (const auto& [state, duration] : wave.states) {
    // AMD's 0 is an empty slot, and the next four are ours.
    if (state >= 1 && state <= std::ssize(said::kStateNames) && duration > 0) {
      trace_.add_span(
          {track, time, duration, trace_.string(said::kState), trace_.string(said::kStateNames[state - 1])},
          number);
    }
    time += duration;
  }
}

// Older files round the times of occupancy down to a multiple of 8.
bool Dispatch::was_traced(const Slot& slot, int64_t begin) const {
  const auto [first, last] = traced_beginnings_.equal_range(slot);
  return std::any_of(first, last, [&](const auto& entry) { return std::abs(entry.second - begin) < 8; });
}

void Dispatch::add_occupancy(std::vector<SlotChange> changes) {
  std::ranges::stable_sort(changes, {},
                           [](const SlotChange& change) { return std::tie(change.slot, change.time); });
  int64_t last_time = 0;
  for (const SlotChange& change : changes) last_time = std::max(last_time, change.time);
  uint64_t unpaired = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    const SlotChange& change = changes[i];
    const bool has_next = i + 1 < changes.size() && changes[i + 1].slot == change.slot;
    const int64_t end = has_next ? changes[i + 1].time : last_time;
    const bool is_paired = change.is_beginning && has_next && !changes[i + 1].is_beginning;
    if (change.is_beginning && !was_traced(change.slot, change.time))
      add_wave_span(change.slot, change.time, end, change.kernel, std::nullopt);
    unpaired += static_cast<uint64_t>(!is_paired);
    i += static_cast<size_t>(is_paired);
  }
  if (unpaired == 0) return;
  trace_.add_loss("a wave's beginning or end is not in the trace, so occupancy is not exact",
                  "Trace again with a larger buffer, or with fewer shader engines.", unpaired);
}

void Dispatch::add_readings(std::vector<Reading> readings, std::span<const std::string> names) {
  std::ranges::sort(readings, {},
                    [](const Reading& r) { return std::tie(r.engine, r.unit, r.bank, r.time); });
  const int64_t period = period_of(readings);
  for (size_t at = 0; at < readings.size(); ++at) {
    const Reading& reading = readings[at];
    const int64_t begin = reading.time - std::max<int64_t>(period, 1);
    const bool goes_on = at + 1 < readings.size() && are_of_same_counters(reading, readings[at + 1]) &&
                         readings[at + 1].time - reading.time <= period;
    const auto add = [&](std::string_view name, double value) {
      const std::string placed =
          fmt::format("{}{}se{}.cu{}", name, said::kCounterPlace, reading.engine, reading.unit);
      trace_.add_counter(own_track(), trace_.string(placed), begin, value);
      if (!goes_on) trace_.add_counter(own_track(), trace_.string(placed), reading.time, 0);
    };
    for (size_t i = 0; i < std::size(reading.counts); ++i) {
      const size_t place = i + (reading.bank == 0 ? 0 : std::size(reading.counts));
      if (!names.empty() && place >= names.size()) break;
      const std::string name = names.empty() ? fmt::format("counter_{}", place) : names[place];
      const auto count = static_cast<double>(reading.counts[i]);
      add(name, count);
      const auto* derived = std::ranges::find(kUtilisations, name, &Utilisation::counter);
      if (derived != std::end(kUtilisations) && period != 0)
        add(derived->name, 100 * count / (derived->most_per_cycle * static_cast<double>(period)));
    }
    see(begin);
  }
}

void Dispatch::add_clock(double hertz) {
  if (first_cycle_) trace_.add_counter(own_track(), trace_.string(said::kClockCounter), *first_cycle_, hertz);
}

}  // namespace wavelens::importers::waves
