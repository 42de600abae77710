#include "import/perfetto/tracks.hpp"

#include <fmt/core.h>

#include <charconv>

#include "base/text.hpp"
#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

using namespace perfetto;

int32_t number_or_none(std::string_view text) {
  const std::optional<uint32_t> number = first_number(text);
  return number && *number <= INT32_MAX && !text.starts_with('-') ? static_cast<int32_t>(*number) : -1;
}

// rocprofv3 writes all but the main thread as plain tracks, named "THREAD 1 (4711)".
std::optional<uint32_t> tid_in_name(std::string_view name) {
  const size_t opening = name.find('(');
  if (!name.starts_with("THREAD ") || opening == std::string_view::npos) return std::nullopt;
  return first_number(name.substr(opening));
}

format::Track described_track(std::string_view name, std::string_view description) {
  format::Track track{.name = std::string(name)};
  if (description == own::kHostTrack) track.kind = format::TrackKind::kHost;
  if (description == own::kCommandTrack) track.kind = format::TrackKind::kCommand;
  if (description == own::kWaveSlotTrack) track.kind = format::TrackKind::kWaveSlot;
  for (const auto& [start, kind] : {std::pair(own::kQueueTrack, format::TrackKind::kGpuQueue),
                                    std::pair(own::kDeviceTrack, format::TrackKind::kDevice)}) {
    if (!description.starts_with(start)) continue;
    track.kind = kind;
    track.device = number_or_none(description.substr(start.size()));
  }
  return track;
}

}  // namespace

std::optional<uint32_t> first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  uint32_t number = 0;
  const bool is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return is_number ? std::optional(number) : std::nullopt;
}

Tracks::Descriptor& Tracks::descriptor(uint64_t uuid) {
  if (descriptors_.size() >= Trace::kMostTracks && !descriptors_.contains(uuid)) {
    throw Damage(fmt::format("has more than {} tracks", Trace::kMostTracks),
                 "That is the most that wavelens reads. Trace a shorter time.");
  }
  return descriptors_[uuid];
}

// Writers repeat descriptors, and not always in full.
uint64_t Tracks::describe(std::string_view message) {
  const uint64_t uuid = find_field(message, track::kUuid).value;
  Descriptor& known = descriptor(uuid);
  for (const Field& field : Fields(message)) {
    if (field.number == track::kName || field.number == track::kStaticName)
      known.name = field.bytes.substr(0, Trace::kLongestText);
    if (field.number == track::kDescription) known.description = field.bytes.substr(0, Trace::kLongestText);
    if (field.number == track::kParent) known.parent = field.value;
    if (field.number == track::kProcess) describe_process(field.bytes, known);
    if (field.number == track::kThread) describe_thread(field.bytes, known);
    if (field.number != track::kCounter) continue;
    known.is_counter = true;
    known.is_incremental = find_field(field.bytes, counter::kIsIncremental).value != 0;
    const int64_t multiplier = find_field(field.bytes, counter::kMultiplier).integer();
    known.multiplier = multiplier == 0 ? 1 : static_cast<double>(multiplier);
    known.total = 0;  // it is described again whenever its writer starts afresh
  }
  if (known.place && !known.pid && !known.is_counter && !known.name.empty()) {
    std::string& name = trace_.track(known.place->track).name;
    if (name.empty()) name = known.name;
  }
  return known.tid ? uuid : 0;
}

void Tracks::describe_process(std::string_view message, Descriptor& track) {
  track.pid = static_cast<uint32_t>(find_field(message, process::kPid).value);
  format::Process& row = trace_.process(process(*track.pid));
  std::string command;
  for (const Field& field : Fields(message)) {
    const std::string_view text = field.bytes.substr(0, Trace::kLongestText);
    if (field.number == process::kName)
      row.name = text.starts_with('/') || text.starts_with('.') ? base_name(text) : text;
    if (field.number == process::kCommandLine && command.size() < Trace::kLongestText)
      command += (command.empty() ? "" : " ") + shell_quoted(text);
    if (field.number != process::kLabel) continue;
    if (text.starts_with(own::kRankLabel)) row.rank = number_or_none(text.substr(own::kRankLabel.size()));
    if (text.starts_with(own::kHostLabel)) row.host = text.substr(own::kHostLabel.size());
  }
  if (!command.empty()) row.command = command;
}

void Tracks::describe_thread(std::string_view message, Descriptor& track) {
  track.pid = static_cast<uint32_t>(find_field(message, thread::kPid).value);
  track.tid = static_cast<uint32_t>(find_field(message, thread::kTid).value);
  const TrackId id = thread(process(*track.pid), *track.tid);
  const std::string_view name = find_field(message, thread::kName).bytes;
  if (!name.empty()) trace_.track(id).name = name.substr(0, Trace::kLongestText);
}

ProcessId Tracks::process(uint32_t pid) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second;
  const ProcessId id = trace_.add_process({.pid = pid, .name = std::string(input_.name())});
  if (const std::optional<int64_t> shift = clocks_.shift_to_unix()) {
    trace_.set_time_shift(id, *shift);
  } else {
    unshifted_.push_back(id);
  }
  if (!first_process_) first_process_ = id;
  return processes_[pid] = id;
}

ProcessId Tracks::first_process() {
  return first_process_ ? *first_process_ : process(0);
}

TrackId Tracks::thread(ProcessId process, uint32_t tid) {
  if (const auto known = threads_.find({process, tid}); known != threads_.end()) return known->second;
  const format::TrackKind kind = tid == 0 ? format::TrackKind::kProcess : format::TrackKind::kThread;
  return threads_[{process, tid}] = trace_.add_track(process, {.kind = kind, .tid = tid});
}

// Every track needs a process, so one that has none goes to the first.
ProcessId Tracks::process_of(uint64_t uuid) {
  for (int depth = 0; depth <= kMostAncestors; ++depth) {
    const auto found = descriptors_.find(uuid);
    if (found == descriptors_.end()) break;
    if (found->second.pid) return process(*found->second.pid);
    uuid = found->second.parent;
  }
  return first_process();
}

std::string_view Tracks::name_of(uint64_t uuid) const {
  const auto found = descriptors_.find(uuid);
  return found == descriptors_.end() ? std::string_view() : found->second.name;
}

Tracks::Place Tracks::place_of(uint64_t uuid, int depth) {
  Descriptor& track = descriptor(uuid);
  if (!track.place) track.place = new_place(uuid, track, depth);
  return *track.place;
}

Tracks::Place Tracks::new_place(uint64_t uuid, const Descriptor& track, int depth) {
  const ProcessId owner = process_of(uuid);
  if (track.pid) return {owner, thread(owner, track.tid.value_or(0))};
  if (track.is_counter || track.description == own::kOverlapTrack) {
    const bool has_parent = track.parent != 0 && depth < kMostAncestors;
    return has_parent ? place_of(track.parent, depth + 1) : Place{owner, thread(owner, 0)};
  }
  const std::optional<uint32_t> tid = tid_in_name(track.name);
  if (!tid) return {owner, trace_.add_track(owner, described_track(track.name, track.description))};
  const TrackId id = thread(owner, *tid);
  if (trace_.track(id).name.empty()) trace_.track(id).name = track.name.substr(0, track.name.find(" ("));
  return {owner, id};
}

void Tracks::add_reading(uint64_t uuid, int64_t time, double value) {
  Descriptor& track = descriptor(uuid);
  track.is_counter = true;
  track.total = (track.is_incremental ? track.total : 0) + value * track.multiplier;
  trace_.add_counter(place_of(uuid).track, trace_.string(track.name.empty() ? "counter" : track.name), time,
                     track.total);
}

void Tracks::finish() {
  for (const ProcessId id : unshifted_) trace_.set_time_shift(id, clocks_.shift_to_unix().value_or(0));

  // ROCm Systems Profiler ends the file's name with the rank, or without MPI with the pid.
  if (processes_.size() != 1 || !input_.name().starts_with("perfetto-trace-")) return;
  format::Process& only = trace_.process(first_process());
  const int32_t number = number_or_none(input_.name());
  if (only.rank < 0 && number != static_cast<int64_t>(only.pid)) only.rank = number;
}

}  // namespace wavelens::importers::pftrace
