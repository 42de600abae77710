#include <fmt/core.h>

#include <bit>
#include <map>

#include "analysis/counter_rules.hpp"
#include "base/text.hpp"
#include "export/lanes.hpp"
#include "export/numbering.hpp"
#include "export/perfetto/interning.hpp"
#include "export/track_events.hpp"
#include "export/writers.hpp"
#include "format/metrics.hpp"
#include "import/perfetto/schema.hpp"

namespace wavelens::exporters {
namespace {

using namespace perfetto;
using model::TrackId;
using model::TrackKind;
using protozero::pbf_writer;

constexpr uint32_t kSequence = 2;  // the first is the tracing service's
constexpr uint64_t kBytesIid = 1;
constexpr uint64_t kIsCallIid = 2;

uint64_t uuid_of(TrackId track) {
  return track + uint64_t{1};
}

uint64_t flow_of(model::SpanId cause, model::SpanId effect) {
  return static_cast<uint64_t>(cause) << own::kEffectBits | (effect & ((1 << own::kEffectBits) - 1));
}

std::string description_of(const model::Track& track) {
  if (track.kind == TrackKind::kGpuQueue) return fmt::format("{}{}", own::kQueueTrack, track.device);
  if (track.kind == TrackKind::kWaveSlot) return std::string(own::kWaveSlotTrack);
  if (track.kind == TrackKind::kDevice) return fmt::format("{}{}", own::kDeviceTrack, track.device);
  return std::string(track.kind == TrackKind::kHost ? own::kHostTrack : own::kCommandTrack);
}

class PerfettoWriter {
 public:
  PerfettoWriter(Excerpt& excerpt, const analysis::Sink& sink)
      : excerpt_(excerpt), run_(excerpt.run()), sink_(sink), numbers_(excerpt), events_(excerpt) {}

  void write() {
    write_head();
    for (track_ = 0; track_ < run_.tracks.size(); ++track_) {
      if (!excerpt_.has_track(track_)) continue;
      add_packet(packet::kTrackDescriptor, std::nullopt,
                 [&](pbf_writer& message) { describe_track(message); });
      lane_uuids_ = {uuid_of(track_)};
      counter_uuids_.clear();
      events_.for_each(track_, [&](const TrackEvent& event, std::span<const model::SpanId> effects) {
        if (event.kind == TrackEvent::Kind::kSpan) add_span(event, effects);
        if (event.kind == TrackEvent::Kind::kSample) add_sample(event);
        if (event.kind == TrackEvent::Kind::kCounter) add_counter(event);
      });
      lanes_.end_all();
    }
    excerpt_.note_count(timeless_samples_, "total",
                        "put at one moment, as the run does not say when they were spent");
    excerpt_.note_totals_cut_away();
    excerpt_.note_instructions();
  }

 private:
  void add_packet(uint32_t kind, std::optional<int64_t> ts, const auto& add_fields) {
    bytes_.clear();
    {
      pbf_writer trace(bytes_);
      pbf_writer packet(trace, kTracePacket);
      packet.add_uint32(packet::kSequenceId, kSequence);
      packet.add_uint32(packet::kSequenceFlags, std::exchange(flags_, packet::kNeedsState));
      if (ts) packet.add_uint64(packet::kTimestamp, events_.unsigned_ns(*ts));
      {
        pbf_writer message(packet, kind);
        add_fields(message);
      }
      interning_.move_to(packet);
    }
    sink_(bytes_);
  }

  // Timestamps are on the default clock, which the snapshot makes the time of day.
  void write_head() {
    add_packet(packet::kClockSnapshot, std::nullopt, [&](pbf_writer& message) {
      for (const uint32_t id : {clock::kBootTime, clock::kRealTime}) {
        pbf_writer reading(message, snapshot::kClock);
        reading.add_uint32(clock::kId, id);
        reading.add_uint64(clock::kTimestamp, events_.unsigned_ns(events_.times().low));
      }
    });
    add_packet(packet::kSystemInfo, std::nullopt, [&](pbf_writer& message) {
      message.add_string(system_info::kServiceVersion, std::string(own::kWriter));
    });
  }

  void describe_track(pbf_writer& message) const {
    const model::Track& row = run_.tracks[track_];
    const std::string name = valid_utf8(track_name(run_, track_));
    message.add_uint64(track::kUuid, uuid_of(track_));
    if (row.parent != model::kNoTrack) message.add_uint64(track::kParent, uuid_of(row.parent));
    if (row.kind == TrackKind::kProcess) {
      const format::Process& about = run_.process_of(track_);
      pbf_writer process(message, track::kProcess);
      process.add_uint32(process::kPid, numbers_.pid(track_));
      process.add_string(process::kName, name);
      if (!about.command.empty()) process.add_string(process::kCommandLine, valid_utf8(about.command));
      if (about.rank >= 0)
        process.add_string(process::kLabel, fmt::format("{}{}", own::kRankLabel, about.rank));
      if (!about.host.empty())
        process.add_string(process::kLabel, fmt::format("{}{}", own::kHostLabel, valid_utf8(about.host)));
    } else if (row.kind == TrackKind::kThread) {
      pbf_writer thread(message, track::kThread);
      thread.add_uint32(thread::kPid, numbers_.pid(track_));
      thread.add_uint32(thread::kTid, numbers_.tid(track_));
      thread.add_string(thread::kName, name);
    } else {
      message.add_string(track::kName, name);
      message.add_string(track::kDescription, description_of(row));
    }
  }

  uint64_t add_child_track(std::string_view name, const auto& add_fields) {
    const uint64_t uuid = next_uuid_++;
    add_packet(packet::kTrackDescriptor, std::nullopt, [&](pbf_writer& message) {
      message.add_uint64(track::kUuid, uuid);
      message.add_uint64(track::kParent, uuid_of(track_));
      message.add_string(track::kName, valid_utf8(name));
      add_fields(message);
    });
    return uuid;
  }

  uint64_t uuid_of_lane(size_t lane) {
    while (lane_uuids_.size() <= lane) {
      lane_uuids_.push_back(add_child_track(track_name(run_, track_), [](pbf_writer& message) {
        message.add_string(track::kDescription, std::string(own::kOverlapTrack));
      }));
    }
    return lane_uuids_[lane];
  }

  void add_span(const TrackEvent& span, std::span<const model::SpanId> effects) {
    const uint64_t flow = span.cause == 0 ? 0 : flow_of(span.cause, span.serial);
    const bool is_instant = span.end == span.ts;
    // Perfetto ignores the end of a flow that has not begun, as that to a wait from the release that ends it.
    const bool has_flow_at_end = span.precedes_cause && !is_instant;
    if (is_instant) lanes_.end_in_first_until(span.ts);
    const uint64_t uuid =
        uuid_of_lane(is_instant ? 0 : lanes_.begin(span.ts, {span.end, has_flow_at_end ? flow : 0}));
    add_packet(packet::kTrackEvent, span.ts, [&](pbf_writer& message) {
      message.add_uint32(event::kType, is_instant ? event::kInstant : event::kBegin);
      message.add_uint64(event::kTrack, uuid);
      message.add_uint64(event::kCategoryIid, interning_.text(interned::kCategory, span.category));
      message.add_uint64(event::kNameIid, interning_.text(interned::kEventName, span.name));
      if (span.stack != 0) message.add_uint64(event::kCallstackIid, interning_.stack(span.stack));
      for (const model::SpanId effect : effects)
        message.add_fixed64(event::kFlows, flow_of(span.serial, effect));
      if (flow != 0 && !has_flow_at_end) message.add_fixed64(event::kEndingFlows, flow);
      annotate(span, message);
    });
  }

  void annotate(const TrackEvent& span, pbf_writer& message) {
    const auto annotation_named = [&](uint64_t iid) {
      pbf_writer entry(message, event::kAnnotation);
      entry.add_uint64(annotation::kNameIid, iid);
      return entry;
    };
    constexpr uint32_t kNames = interned::kAnnotationName;
    if (span.amount >= 0)
      annotation_named(interning_.text(kNames, kBytesIid, own::kBytes))
          .add_int64(annotation::kSigned, span.amount);
    if (is_call(span))
      annotation_named(interning_.text(kNames, kIsCallIid, own::kIsCall)).add_bool(annotation::kBool, true);
    for (const model::SpanValue& value : events_.values_of(span)) {
      pbf_writer entry = annotation_named(interning_.text(kNames, value.name));
      value.fraction == 0 ? entry.add_int64(annotation::kSigned, value.value)
                          : entry.add_double(annotation::kReal, value.number());
    }
  }

  // Importers end the path of a call with the call itself, less any number of a step.
  bool is_call(const TrackEvent& span) const {
    return has_wall_time_ && span.stack != 0 && run_.tracks[track_].kind == TrackKind::kThread &&
           run_.strings[span.name].starts_with(run_.function_of(run_.paths.nodes[span.stack].frame));
  }

  void end_span(size_t lane, const Lanes::Open& span) {
    add_packet(packet::kTrackEvent, span.end, [&](pbf_writer& message) {
      message.add_uint32(event::kType, event::kEnd);
      message.add_uint64(event::kTrack, lane_uuids_[lane]);
      if (span.tag != 0) message.add_fixed64(event::kEndingFlows, span.tag);
    });
  }

  void add_sample(const TrackEvent& sample) {
    const bool has_time = sample.ts != model::kNoTime;
    timeless_samples_ += !has_time;
    add_packet(packet::kStackSample, has_time ? std::optional(sample.ts) : std::nullopt,
               [&](pbf_writer& message) {
                 {
                   const model::Track& row = run_.tracks[track_];
                   pbf_writer task(message, stack_sample::kTask);
                   if (row.is_of_process()) task.add_uint32(task::kPid, numbers_.pid(track_));
                   if (row.kind == TrackKind::kThread) {
                     task.add_uint32(task::kTid, numbers_.tid(track_));
                   } else if (row.kind != TrackKind::kProcess) {
                     task.add_uint64(task::kAsyncId, interning_.async_context(uuid_of(track_), track_));
                   }
                 }
                 message.add_uint64(stack_sample::kCallstackIid, interning_.stack(sample.stack));
                 message.add_uint64(stack_sample::kMetricIid, interning_.metric(sample.name));
                 message.add_int64(stack_sample::kWeight, sample.amount);
               });
  }

  void add_counter(const TrackEvent& reading) {
    uint64_t& uuid = counter_uuids_[reading.name];
    if (uuid == 0) {
      const std::string_view name = run_.strings[reading.name];
      uuid = add_child_track(name, [&](pbf_writer& message) {
        std::string counter;
        const std::string unit = analysis::counter_unit(run_, track_, name);
        if (!unit.empty()) pbf_writer(counter).add_string(counter::kUnitName, valid_utf8(unit));
        message.add_message(track::kCounter, counter);
      });
    }
    add_packet(packet::kTrackEvent, reading.ts, [&](pbf_writer& message) {
      message.add_uint32(event::kType, event::kCounter);
      message.add_uint64(event::kTrack, uuid);
      message.add_double(event::kRealValue, std::bit_cast<double>(reading.amount));
    });
  }

  Excerpt& excerpt_;
  const model::Run& run_;
  const analysis::Sink& sink_;
  Numbering numbers_;
  TrackEvents events_;
  Interning interning_{run_};
  Lanes lanes_{[this](size_t lane, const Lanes::Open& span) { end_span(lane, span); }};
  const bool has_wall_time_ = run_.find_metric(format::metric::kWallTime).has_value();
  uint64_t next_uuid_ = run_.tracks.size() + 1;
  uint32_t flags_ = packet::kClearsState;
  std::string bytes_;
  uint64_t timeless_samples_ = 0;

  TrackId track_ = 0;  // the one being written, which the next two are about
  std::vector<uint64_t> lane_uuids_;
  std::map<model::StringId, uint64_t> counter_uuids_;
};

}  // namespace

void write_perfetto(Excerpt& excerpt, const analysis::Sink& sink) {
  PerfettoWriter(excerpt, sink).write();
}

}  // namespace wavelens::exporters
