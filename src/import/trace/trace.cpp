#include "import/trace/trace.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "base/log.hpp"
#include "base/sorter.hpp"
#include "base/text.hpp"
#include "binary/draft_file.hpp"
#include "format/batch_builder.hpp"
#include "import/trace/nesting.hpp"

namespace wavelens::importers {
namespace {

constexpr size_t kMostHeldEvents = 1 << 17;
constexpr size_t kMostHeldValues = 1 << 14;
constexpr size_t kMostLosses = 1000;
constexpr int64_t kLastOfItsTime = 1;

int64_t near_time(int64_t time) {
  return std::clamp(time, -Trace::kFurthestTime, Trace::kFurthestTime);
}

void check_limit(size_t count, size_t limit, std::string_view things) {
  if (count < limit) return;
  throw Error(fmt::format("the files have more than {} {}", limit, things),
              "That is the most that wavelens reads at once. Name fewer files.");
}

}  // namespace

Value Value::real(StringId name, double number) {
  if (!std::isfinite(number)) return {name};
  const double whole = std::abs(number) < 0x1p63 ? std::trunc(number) : 0;
  return {name, static_cast<int64_t>(whole), number - whole};
}

struct Trace::Store {
  explicit Store(const std::string& directory)
      : event_draft(binary::DraftFile::on_disk(directory)),
        value_draft(binary::DraftFile::on_disk(directory)) {}

  void spill_values() {
    value_file.append(std::as_bytes(std::span(held_values)));
    held_values.clear();
  }

  binary::DraftFile event_draft;
  binary::DraftFile value_draft;
  IndexFile event_file{event_draft.fd()};
  IndexFile value_file{value_draft.fd()};
  Sorter<Event> events{event_file, kMostHeldEvents};  // a list for each process
  std::vector<int64_t> earliest_times;                // by process
  std::vector<Value> held_values;
  uint64_t value_count = 0;
  std::map<std::string, MetricId, std::less<>> metric_ids;
  std::map<std::string, std::string, std::less<>> facts;
  format::BatchBuilder about_run;
};

Trace::Trace(const std::string& directory) : store_(std::make_unique<Store>(directory)) {}
Trace::~Trace() = default;

ProcessId Trace::add_process(format::Process process) {
  check_limit(tables_.processes.size(), kMostProcesses, "processes");
  tables_.processes.push_back({std::move(process)});
  store_->earliest_times.push_back(INT64_MAX);
  return static_cast<ProcessId>(store_->events.add_list());
}

TrackId Trace::add_track(ProcessId process, format::Track track) {
  check_limit(tables_.tracks.size(), kMostTracks, "tracks");
  if (track.kind == format::TrackKind::kDevice)
    tables_.processes[process].devices.push_back(static_cast<TrackId>(tables_.tracks.size()));
  tables_.tracks.push_back({process, std::move(track)});
  return static_cast<TrackId>(tables_.tracks.size() - 1);
}

void Trace::set_time_shift(ProcessId id, int64_t shift) {
  tables_.processes[id].time_shift = near_time(shift);
}

MetricId Trace::metric(std::string_view name, std::string_view unit) {
  if (const auto known = store_->metric_ids.find(name); known != store_->metric_ids.end())
    return known->second;
  check_limit(tables_.metrics.size(), kMostMetrics, "metrics");
  tables_.metrics.push_back({std::string(name.substr(0, kLongestText)), std::string(unit), "sum"});
  return store_->metric_ids[std::string(name)] = static_cast<MetricId>(tables_.metrics.size() - 1);
}

FrameId Trace::frame(const Frame& frame) {
  const auto pair_id = [&](PairIds& ids, uint32_t first, uint32_t second) {
    const auto [id, is_new] = ids.intern(first, second, pair_count_);
    pair_count_ += is_new;
    return id;
  };
  const uint32_t function =
      pair_id(function_ids_[static_cast<size_t>(frame.kind)], frame.function, frame.module);
  const auto [id, is_new] =
      frame_ids_.intern(function, pair_id(line_ids_, frame.file, frame.line), tables_.frames.size());
  if (is_new) tables_.frames.push_back(frame);
  return id;
}

StackId Trace::stack(StackId parent, FrameId frame) {
  const auto [id, is_new] = node_ids_.intern(parent, frame, tables_.nodes.size());
  if (is_new) tables_.nodes.push_back({parent, frame});
  return id;
}

void Trace::add(Event event) {
  event.serial = ++event_count_ & 0xFFFFFF;
  const ProcessId process = tables_.tracks[event.track].process;
  store_->events.add(process, event);
  int64_t& earliest = store_->earliest_times[process];
  if (event.time != kWholeRun) earliest = std::min(earliest, event.time);
}

std::optional<int64_t> Trace::earliest_time() const {
  std::optional<int64_t> earliest;
  for (size_t id = 0; id < tables_.processes.size(); ++id) {
    if (store_->earliest_times[id] == INT64_MAX) continue;
    earliest =
        std::min(earliest.value_or(INT64_MAX), store_->earliest_times[id] + tables_.processes[id].time_shift);
  }
  return earliest;
}

Event Trace::event_of(const Span& span, std::span<const Value> values, EventKind kind, int64_t order) {
  Event event{near_time(span.start), order,     span.bytes, span.link_out, span.link_in, {}, span.track,
              span.category,         span.name, span.frame, span.stack,    kind};
  if (values.empty()) return event;
  values = values.first(std::min(values.size(), kMostValues));
  event.values = {store_->value_count & ((uint64_t{1} << 48) - 1), static_cast<uint16_t>(values.size())};
  store_->value_count += values.size();
  store_->held_values.insert(store_->held_values.end(), values.begin(), values.end());
  if (store_->held_values.size() >= kMostHeldValues) store_->spill_values();
  return event;
}

void Trace::add_span(const Span& span, std::span<const Value> values) {
  add(event_of(span, values, EventKind::kSpan, -std::clamp<int64_t>(span.duration, 0, kFurthestTime)));
}

void Trace::begin_span(const Span& span, std::span<const Value> values) {
  add(event_of(span, values, EventKind::kBegin, INT64_MIN + static_cast<int64_t>(event_count_)));
}

void Trace::end_span(const Span& end, std::span<const Value> values) {
  add(event_of(end, values, EventKind::kEnd, INT64_MIN + static_cast<int64_t>(event_count_)));
}

void Trace::add_link(EventKind kind, TrackId track, int64_t time, uint64_t link) {
  const int64_t order = kind == EventKind::kLinkInToNext ? INT64_MIN : kLastOfItsTime;
  add({.time = near_time(time), .order = order, .link_out = link, .track = track, .kind = kind});
}

void Trace::add_sample(TrackId track, MetricId metric, std::optional<int64_t> time, int64_t value,
                       StackId stack) {
  add({.time = time ? near_time(*time) : kWholeRun,
       .order = kLastOfItsTime,
       .amount = value,
       .track = track,
       .name = metric,
       .stack = stack,
       .kind = EventKind::kSample});
}

// Readings of one time keep their order, as the last of them is the one that holds afterwards.
void Trace::add_counter(TrackId track, StringId name, int64_t time, double value) {
  add({.time = near_time(time),
       .order = kLastOfItsTime + static_cast<int64_t>(event_count_),
       .amount = std::bit_cast<int64_t>(value),
       .track = track,
       .name = name,
       .kind = EventKind::kCounter});
}

void Trace::add_instruction(ProcessId process, const format::Instruction& instruction) {
  ++event_count_;
  tables_.processes[process].instructions.push_back(instruction);
}

void Trace::set_fact(std::string_view key, std::string_view value) {
  store_->facts[std::string(key.substr(0, kLongestText))] = value.substr(0, kLongestText);
}

void Trace::add_loss(std::string reason, std::string remedy, uint64_t count) {
  if (losses().size() >= kMostLosses) {
    reason = "further parts of the files could not be read";
    remedy = "Open fewer files at once to see which.";
  }
  store_->about_run.add_loss({"import", std::move(reason), std::move(remedy), count});
}

const std::vector<format::Loss>& Trace::losses() const {
  return store_->about_run.batch().losses;
}

void Trace::salvage(const Input& input, const std::function<void()>& read) {
  const uint64_t before = event_count_;
  try {
    read();
  } catch (const Damage& damage) {
    add_loss(fmt::format("{} {}{}", shell_quoted(input.path), damage.what(),
                         event_count_ == before ? "" : ", so only what comes before was read"),
             damage.remedy());
  }
}

void Trace::write(const std::string& recording) {
  store_->spill_values();
  const Mapping values(store_->value_draft.fd());
  std::vector<ProcessId> order(tables_.processes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](ProcessId a, ProcessId b) { return process(a).rank < process(b).rank; });

  StreamWriter writer(tables_, {reinterpret_cast<const Value*>(values.bytes().data()), store_->value_count});
  Progress progress("ordering events");
  uint64_t done = 0;
  std::set<std::tuple<int32_t, int64_t, int64_t>> beginnings;
  for (size_t place = 0; place < order.size(); ++place) {
    const ProcessId id = order[place];
    if (store_->events.size(id) == 0 && tables_.processes[id].instructions.empty()) continue;
    process(id).start_time = place;  // which tells apart those that have the same pid
    writer.begin(fmt::format("{}/process-{:06}.wlstream", recording, place), id);
    Nesting nesting(*this, writer);
    store_->events.for_each(id, [&](const Event& event) {
      nesting.add(event);
      if (++done % 4096 == 0) progress.update(done, event_count_);
    });
    nesting.finish();
    writer.end();
    const auto first = nesting.first_span();
    if (first &&
        !beginnings.emplace(process(id).rank, first->first + tables_.processes[id].time_shift, first->second)
             .second)
      set_note(
          "twice",
          "two processes begin alike to the nanosecond: if two files hold the same run, it is counted twice");
  }
  format::Batch last = store_->about_run.take();
  for (const auto& [key, value] : store_->facts) last.facts.push_back({key, value});
  last.is_last = true;
  writer.finish(recording + kRunStream, std::move(last));
}

}  // namespace wavelens::importers
