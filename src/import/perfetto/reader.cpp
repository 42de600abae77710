// Perfetto's protobuf traces, as AMD's profilers, Perfetto's SDK and `wavelens export` write them.
#include <fmt/core.h>

#include "base/text.hpp"
#include "import/perfetto/packets.hpp"
#include "import/perfetto/samples.hpp"
#include "import/perfetto/schema.hpp"
#include "import/perfetto/slices.hpp"
#include "import/perfetto/wire.hpp"
#include "import/readers.hpp"

namespace wavelens::importers {
namespace pftrace {
namespace {

using namespace perfetto;

constexpr size_t kMostSequences = 1 << 20;

// The parts of a packet, which have to be used in an order of their own.
struct Packet {
  explicit Packet(std::string_view message) {
    for (const Field& field : Fields(message)) {
      if (field.number == packet::kSequenceId) {
        sequence = static_cast<uint32_t>(field.value);
      } else if (field.number == packet::kTimestamp) {
        timestamp = field.value;
      } else if (field.number == packet::kClockId) {
        clock = static_cast<uint32_t>(field.value);
      } else if (field.number == packet::kSequenceFlags) {
        flags |= field.value;
      } else if (field.number == packet::kStateCleared && field.value != 0) {
        flags |= packet::kClearsState;
      } else if (field.number == packet::kDefaults) {
        defaults = field.bytes;
      } else if (field.number == packet::kInternedData) {
        interned.push_back(field.bytes);
      } else if (field.has_bytes) {
        content = field;
      }
    }
  }

  uint32_t sequence = 0;
  uint32_t clock = 0;
  uint64_t flags = 0;
  std::optional<uint64_t> timestamp;
  std::optional<std::string_view> defaults;
  std::vector<std::string_view> interned;
  Field content;
};

// Counts of what was left out.
struct Skipped {
  uint64_t malformed = 0;
  uint64_t without_start = 0;
  uint64_t without_time = 0;
  uint64_t of_other_kinds = 0;
  uint64_t dropped_chunks = 0;
};

class FileReader {
 public:
  FileReader(const Input& input, GpuWork& gpu_work, Trace& trace)
      : input_(input),
        trace_(trace),
        tracks_(input, clocks_, trace),
        slices_(tracks_, gpu_work, trace),
        samples_(tracks_, trace) {}

  void read() {
    trace_.salvage(input_, [&] {
      PacketReader packets(input_);
      while (const std::optional<std::string_view> message = packets.next()) read_packet(*message, false);
    });
    slices_.finish();
    tracks_.finish();
    add_losses();
  }

 private:
  void read_packet(std::string_view message, bool is_unpacked) {
    try {
      const Packet packet(message);
      const uint32_t kind = packet.content.number;
      if (kind != packet::kZlibPackets && kind != packet::kZstdPackets) return use(packet);
      // No writer compresses twice, and each level would multiply the limit on the size.
      if (is_unpacked) throw Malformed();
      const std::string unpacked =
          (kind == packet::kZlibPackets ? unpack_zlib : unpack_zstd)(packet.content.bytes);
      for (const Field& inner : Fields(unpacked)) {
        if (inner.number == kTracePacket) read_packet(inner.bytes, true);
      }
    } catch (const Malformed&) {
      ++skipped_.malformed;
    }
  }

  Sequence& sequence_of(const Packet& packet) {
    if (sequences_.size() >= kMostSequences)
      throw Damage(fmt::format("has more than {} writers", kMostSequences));
    Sequence& sequence = sequences_.try_emplace(packet.sequence, packet.sequence, trace_).first->second;
    if ((packet.flags & packet::kClearsState) != 0) sequence.clear();
    if (packet.defaults) sequence.set_defaults(*packet.defaults);
    for (const std::string_view interned : packet.interned) sequence.add_interned(interned);
    return sequence;
  }

  void use(const Packet& packet) {
    Sequence& sequence = sequence_of(packet);
    const std::string_view content = packet.content.bytes;
    if (packet.content.number == packet::kClockSnapshot) clocks_.add_snapshot(sequence.id, content);
    // Whatever the packet holds, its timestamp moves an incremental clock on.
    std::optional<int64_t> time;
    if (packet.timestamp)
      time = clocks_.time_of(sequence.id, packet.clock != 0 ? packet.clock : sequence.defaults.clock,
                             *packet.timestamp);

    switch (packet.content.number) {
      case packet::kTrackDescriptor:
        if (const uint64_t thread = tracks_.describe(content); sequence.thread_track == 0)
          sequence.thread_track = thread;
        return;
      case packet::kSystemInfo:
        return slices_.set_written_by_wavelens(find_field(content, system_info::kServiceVersion).bytes ==
                                               own::kWriter);
      case packet::kTraceStats:
        return count_dropped_chunks(content);
      case packet::kTrackEvent:
      case packet::kStackSample:
      case packet::kPerfSample:
        return use_event(packet, sequence, time);
      case packet::kStreamingProfile:
      case packet::kFtraceEvents:
      case packet::kHeapProfile:
      case packet::kGpuCounters:
      case packet::kGpuRenderStage:
        ++skipped_.of_other_kinds;
        return;
      default:
        return;
    }
  }

  void use_event(const Packet& packet, Sequence& sequence, std::optional<int64_t> time) {
    const Field& content = packet.content;
    if ((packet.flags & packet::kNeedsState) != 0 && !sequence.has_start) {
      ++skipped_.without_start;
    } else if (!time && (packet.timestamp || content.number == packet::kTrackEvent)) {
      ++skipped_.without_time;
    } else if (content.number == packet::kTrackEvent) {
      use_track_event(content.bytes, sequence, *time);
    } else if (content.number == packet::kStackSample) {
      samples_.add_stack_sample(content.bytes, sequence, time, slices_.is_written_by_wavelens());
    } else {
      samples_.add_perf_sample(content.bytes, sequence, time);
    }
  }

  void use_track_event(std::string_view message, Sequence& sequence, int64_t time) {
    event_.read(message, sequence, trace_);
    event_.time = time;
    for (const TrackEvent::Reading& reading : event_.readings)
      tracks_.add_reading(reading.track, time, reading.value);
    if (event_.type == event::kBegin || event_.type == event::kEnd || event_.type == event::kInstant) {
      slices_.add(sequence.id, event_);
    } else if (event_.type != event::kCounter) {
      ++skipped_.of_other_kinds;
    }
  }

  // The statistics are totals so far, and may come several times.
  void count_dropped_chunks(std::string_view message) {
    uint64_t dropped = 0;
    for (const Field& buffer : Fields(message)) {
      if (buffer.number != stats::kBuffer) continue;
      dropped += find_field(buffer.bytes, stats::kChunksOverwritten).value +
                 find_field(buffer.bytes, stats::kChunksDiscarded).value;
    }
    skipped_.dropped_chunks = std::max(skipped_.dropped_chunks, dropped);
  }

  void add_losses() {
    constexpr const char* kLargerBuffer =
        "Trace again with a larger buffer: ROCPROFSYS_PERFETTO_BUFFER_SIZE_KB, or rocprofv3's "
        "--perfetto-buffer-size.";
    const auto add = [&](uint64_t count, std::string_view what, const char* remedy) {
      if (count != 0)
        trace_.add_loss(fmt::format("in {}, {}", shell_quoted(input_.path), what), remedy, count);
    };
    add(skipped_.malformed, "a packet is damaged or unpacks to too much, and was left out",
        "If this is a copy, copy it again.");
    add(skipped_.without_start, "an event refers to names that the trace has lost, and was left out",
        kLargerBuffer);
    add(skipped_.without_time, "an event has no time on a clock that the trace describes, and was left out",
        kLargerBuffer);
    add(skipped_.dropped_chunks, "a chunk of events is missing because the tracer's buffer was full",
        kLargerBuffer);
    add(skipped_.of_other_kinds, "a packet is of a kind that wavelens does not read, such as ftrace's",
        "Perfetto's own viewer shows those.");
  }

  const Input& input_;
  Trace& trace_;
  Clocks clocks_;
  Tracks tracks_;
  Slices slices_;
  Samples samples_;
  std::map<uint32_t, Sequence> sequences_;
  TrackEvent event_;
  Skipped skipped_;
};

bool recognises(const Input& input) {
  return starts_with_packets(input.head);
}

void read(std::span<const Input> inputs, Trace& trace) {
  GpuWork gpu_work(trace);
  for (const Input& input : inputs) FileReader(input, gpu_work, trace).read();
  gpu_work.finish();
}

}  // namespace
}  // namespace pftrace

const Reader kPerfetto{"perfetto", "Perfetto trace", pftrace::recognises, pftrace::read};

}  // namespace wavelens::importers
