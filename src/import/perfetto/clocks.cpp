#include "import/perfetto/clocks.hpp"

#include <algorithm>

#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

namespace clock = perfetto::clock;

uint64_t key_of(uint32_t sequence, uint32_t id) {
  const bool is_of_sequence = id >= clock::kFirstOfSequence && id <= clock::kLastOfSequence;
  return is_of_sequence ? uint64_t{sequence} << 32 | id : id;
}

}  // namespace

void Clocks::add_snapshot(uint32_t sequence, std::string_view snapshot) {
  std::map<uint64_t, Clock> readings;
  for (const Field& entry : Fields(snapshot)) {
    if (entry.number != perfetto::snapshot::kClock) continue;
    const auto number = [&](uint32_t field) { return find_field(entry.bytes, field).value; };
    readings[key_of(sequence, static_cast<uint32_t>(number(clock::kId)))] = {
        std::max<uint64_t>(number(clock::kUnitNs), 1), 0, number(clock::kTimestamp),
        number(clock::kIsIncremental) != 0};
  }
  if (readings.empty()) return;

  auto anchor = readings.find(clock::kBootTime);
  if (anchor == readings.end()) {
    anchor = std::find_if(readings.begin(), readings.end(),
                          [&](const auto& reading) { return clocks_.contains(reading.first); });
    if (anchor != readings.end()) anchor->second.offset = clocks_[anchor->first].offset;
  }
  const uint64_t now = (anchor == readings.end() ? readings.begin() : anchor)->second.time();
  for (auto& [key, reading] : readings) {
    reading.offset = now - reading.reading * reading.unit_ns;
    clocks_[key] = reading;
  }

  // Snapshots of one machine differ a little. Only a trace that was appended from another one moves the
  // shift.
  constexpr uint64_t kMostDriftNs = 1'000'000'000;
  const auto real_time = readings.find(clock::kRealTime);
  if (real_time == readings.end()) return;
  const uint64_t shift = -real_time->second.offset;
  if (!shift_to_unix_ || shift - *shift_to_unix_ + kMostDriftNs > 2 * kMostDriftNs)
    shift_to_unix_ = static_cast<int64_t>(shift);
}

std::optional<int64_t> Clocks::time_of(uint32_t sequence, uint32_t id, uint64_t timestamp) {
  if (id == 0 || id == clock::kBootTime) return static_cast<int64_t>(timestamp);
  const auto found = clocks_.find(key_of(sequence, id));
  if (found == clocks_.end()) {
    // A trace with no snapshot at all has just one clock, whichever that is.
    const bool is_only_clock = clocks_.empty() && id < clock::kFirstOfSequence;
    return is_only_clock ? std::optional(static_cast<int64_t>(timestamp)) : std::nullopt;
  }
  Clock& clock = found->second;
  clock.reading = clock.is_incremental ? clock.reading + timestamp : timestamp;
  return static_cast<int64_t>(clock.time());
}

}  // namespace wavelens::importers::pftrace
