// The shared memory through which a process hands its events to the recorder.
//
// The runtime makes segments of memory and sends each to the recorder. A segment is a header and some rings.
// One thread at a time writes a ring, and only the recorder reads it. Both sides come from the same build, so
// this layout, unlike the recording's, may change freely.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/ticks.hpp"

namespace wavelens::ring {

constexpr int64_t kLongestWaking = 500 * kMillisecond;
constexpr int64_t kLongestSilence =
    2 * kSecond;  // of the recorder's heartbeat, before a process stops waiting

constexpr size_t kRingsPerSegment = 16;
constexpr size_t kHeaderBytes = 4096;
constexpr size_t kRingBytes = size_t{512} << 10;
constexpr size_t kSmallestRingBytes = size_t{16} << 10;  // for when a limit on file sizes allows no more

// What went wrong in a process. These are counted in the header, which works when a ring is full or absent.
enum class Mishap : uint8_t {
  kSampleDelayed,
  kSpanDropped,
  kThreadUnrecorded,
  kPerfEventRefused,
  kTimerRefused,
  kStaticChild,
  kForeignChild,
  kPrivilegedChild,
  kRuntimeOutOfReach,
  kShellWithoutRuntime,
  kForkUnrecorded,
  kCallDropped,
  kThreadUntraced,
  kFunctionUnpatched,
  kHooksTaken,
  kPythonUntraced,
  kQuestionUnanswered,
  kCount,
};

// Why nothing is being recorded in a process. Each is a bit.
enum Pause : uint32_t {
  kStopped = 1,        // by the recorder, which alone can start it again
  kOutsideRegion = 2,  // no thread is inside the region that was asked for
  kOnHold = 4,         // by --paused or by the program; the program or `wavelens control` can end that
  kMayBeLong = kStopped | kOnHold,
};

// Byte counts since the ring began. The writer publishes whole records by advancing `written`.
struct Positions {
  alignas(64) std::atomic<uint64_t> written;
  alignas(64) std::atomic<uint64_t> read;
};

struct SegmentHeader {
  // Set by the process. All but the first count only in its first segment.
  std::atomic<uint32_t> rings_in_use;
  std::atomic<uint32_t> expects_bursts;  // asks the recorder to look more often
  std::atomic<int64_t>
      cpu_ns_at_exec;  // of the thread that calls exec, whose clock the next program inherits
  std::atomic<uint32_t> unknown_python;  // its python::Interpreter::version
  std::atomic<uint32_t> resting_probes;  // GPU probes that will take a moment to notice the end of a pause
  std::atomic<uint32_t> has_progressed;  // a progress point was passed; the recorder clears it
  std::atomic<uint64_t> mishaps[static_cast<size_t>(Mishap::kCount)];
  // Set by both sides, in the first segment.
  alignas(64) std::atomic<uint32_t> pauses;
  std::atomic<uint32_t> was_paused;
  // Set by the recorder, in the first segment.
  alignas(64) std::atomic<uint32_t> heartbeat;
  std::atomic<uint32_t> is_abandoned;

  Positions rings[kRingsPerSegment];

  // For whoever has just ended a pause, so that the next launch is recorded. `deadline_ns` is monotonic.
  void wait_for_resting_probes(int64_t deadline_ns) const {
    constexpr timespec kPause = to_timespec(200 * kMicrosecond);
    while (resting_probes != 0 && (pauses & kMayBeLong) == 0 && raw_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
      raw_syscall(SYS_nanosleep, &kPause, nullptr);
  }
};
static_assert(sizeof(SegmentHeader) <= kHeaderBytes);

// Every record starts with this, and is a multiple of 8 bytes long.
struct RecordHeader {
  uint32_t kind;
  uint32_t size;  // without the padding
};

constexpr uint32_t kPaddingKind = 0;  // fills the end of the ring, so that no record wraps around

constexpr size_t padded(size_t size) {
  return (size + 7) & ~size_t{7};
}

class Writer {
 public:
  Writer() = default;
  // `capacity` is a power of two.
  Writer(Positions& positions, uint8_t* bytes, size_t capacity)
      : positions_(&positions), bytes_(bytes), capacity_(capacity) {}

  size_t capacity() const { return capacity_; }

  // Adds a record: `body`, and then `extra` bytes that the caller fills in at the returned address. Null if
  // that would leave less than `spare` bytes free. The reader sees nothing until publish().
  template <class Body>
  uint8_t* add(const Body& body, size_t extra, size_t spare) {
    const size_t size = sizeof(RecordHeader) + sizeof body + extra;
    const size_t to_end = capacity_ - (end_ & (capacity_ - 1));
    const size_t padding = padded(size) > to_end ? to_end : 0;
    if (!has_room(padding + padded(size) + spare)) return nullptr;
    if (padding != 0) start_record(kPaddingKind, padding);
    uint8_t* place = start_record(static_cast<uint32_t>(Body::kKind), size);
    std::memcpy(place, &body, sizeof body);
    return place + sizeof body;
  }

  void publish() { positions_->written.store(end_, std::memory_order_release); }

 private:
  bool has_room(size_t size) {
    if (end_ + size - known_read_ > capacity_) known_read_ = positions_->read.load(std::memory_order_acquire);
    return end_ + size - known_read_ <= capacity_;
  }

  uint8_t* start_record(uint32_t kind, size_t size) {
    const RecordHeader header{kind, static_cast<uint32_t>(size)};
    uint8_t* place = bytes_ + (end_ & (capacity_ - 1));
    std::memcpy(place, &header, sizeof header);
    end_ += padded(size);
    return place + sizeof header;
  }

  Positions* positions_ = nullptr;
  uint8_t* bytes_ = nullptr;
  size_t capacity_ = 0;
  uint64_t end_ = 0;
  uint64_t known_read_ = 0;
};

// A stray write in the program can reach the ring, so the reader trusts nothing in it.
class Reader {
 public:
  struct Drained {
    size_t bytes = 0;
    bool was_damaged = false;  // the rest of what had been written was skipped
  };

  Reader(Positions& positions, const uint8_t* bytes, size_t capacity)
      : positions_(&positions), bytes_(bytes), capacity_(capacity) {}

  // Where the records that have been published so far end.
  uint64_t end() const { return positions_->written.load(std::memory_order_acquire) & ~uint64_t{7}; }

  // Calls visit(kind, body, size) for each new record, and frees their space. It returns false for nonsense.
  template <class Visitor>
  Drained drain(Visitor&& visit) {
    return drain_to(end(), visit);
  }

  // `written` is what end() has returned since the last drain.
  template <class Visitor>
  Drained drain_to(uint64_t written, Visitor&& visit) {
    Drained result{written - position_, written - position_ > capacity_};
    while (position_ != written && !result.was_damaged) {
      const size_t offset = position_ & (capacity_ - 1);
      RecordHeader header{};
      std::memcpy(&header, bytes_ + offset, sizeof header);
      const size_t size = padded(header.size);
      result.was_damaged =
          header.size < sizeof header || size > capacity_ - offset || size > written - position_ ||
          (header.kind != kPaddingKind &&
           !visit(header.kind, bytes_ + offset + sizeof header, header.size - sizeof header));
      // A writer that waits for room can go on meanwhile.
      if (((position_ + size) ^ position_) >= capacity_ / 8)
        positions_->read.store(position_, std::memory_order_release);
      position_ += size;
    }
    position_ = written;
    if (result.bytes != 0) positions_->read.store(written, std::memory_order_release);
    return result;
  }

 private:
  Positions* positions_;
  const uint8_t* bytes_;
  size_t capacity_;
  uint64_t position_ = 0;
};

}  // namespace wavelens::ring
