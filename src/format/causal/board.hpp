// The memory that the recorder shares with every process of a run under `wavelens causal`. Any of them may
// write to it, so the recorder trusts nothing in it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/hash.hpp"

namespace wavelens::ring {

// The board is the file whose path is that of the recorder's socket, and this.
constexpr char kBoardSuffix[] = ".board";

// A place is a function or a line that an experiment can speed up.
using PlaceId = uint32_t;
constexpr PlaceId kUnknownPlace = 0;
constexpr PlaceId kOutOfScope = 1;
// Only of a whole module: until it is known better, a frame there is taken to be out of scope.
constexpr PlaceId kSeldomInScope = 2;
constexpr PlaceId kFirstPlace = 3;
constexpr PlaceId kMostPlaces = 1 << 16;

// A frame in terms that are the same in every process and run.
struct FrameKey {
  static constexpr uint64_t kWholeSpace = ~uint64_t{0};

  uint64_t space;   // the fingerprint of a module, or a hash of a Python code object
  uint64_t offset;  // an ELF address or an instruction's index

  uint64_t hash() const { return mix_bits(mix_bits(space) + offset); }
};

// Which place each frame belongs to. Only the recorder adds to it.
class PlaceTable {
 public:
  static constexpr size_t kSlots = 1 << 18;

  PlaceId find(uint64_t hash) const {
    for (size_t step = 0; step < kMostSteps; ++step) {
      const uint64_t entry = entries_[(hash + step) % kSlots].load(std::memory_order_relaxed);
      if (entry == 0 || entry / kMostPlaces == hash / kMostPlaces) return entry % kMostPlaces;
    }
    return kUnknownPlace;
  }

  // A frame for which there is no room stays unknown.
  void add(uint64_t hash, PlaceId place) {
    for (size_t step = 0; step < kMostSteps; ++step) {
      std::atomic<uint64_t>& entry = entries_[(hash + step) % kSlots];
      if (entry == 0) return entry.store(hash - hash % kMostPlaces + place, std::memory_order_relaxed);
    }
  }

 private:
  static constexpr size_t kMostSteps = 64;

  std::atomic<uint64_t> entries_[kSlots];
};

// The times of a progress point are virtual, and are in a form in which they can be added to a count in one
// atomic step. They wrap round, so only their differences mean anything.
constexpr unsigned kOpenRequestBits = 20;
constexpr unsigned kCoarseTickBits = 4;

constexpr uint64_t point_time(uint64_t ticks) {
  return ticks >> kCoarseTickBits << kOpenRequestBits;
}

constexpr int64_t ticks_between(uint64_t earlier_point_time, uint64_t later_point_time) {
  return static_cast<int64_t>(later_point_time - earlier_point_time) >> (kOpenRequestBits - kCoarseTickBits);
}

struct alignas(64) ProgressPoint {
  enum Kind : uint32_t { kUnready, kThroughput, kLatency };
  static constexpr size_t kLongestName = 200;

  std::atomic<uint64_t> visits;  // or finished requests
  // As of the last visit: the time, or the time that all requests have spent open. Its rise over that of
  // `visits` is the period or, by Little's law, the mean latency.
  std::atomic<uint64_t> total;
  std::atomic<uint64_t> requests;  // their ends less their beginnings, plus the number that are open
  std::atomic<uint64_t> beginnings;

  alignas(64) std::atomic<uint64_t> key;  // claims the slot
  std::atomic<Kind> kind;                 // publishes the name
  uint32_t name_size;
  char name[kLongestName];
};

struct Experiment {
  PlaceId place = kUnknownPlace;
  uint32_t speedup = 0;  // in percent
};

struct Board {
  static constexpr size_t kMostPoints = 64;
  static constexpr int64_t kFewPeriods = 4;

  // The ticks by which every thread is to have been held up. Virtual time is the real time less this.
  alignas(64) std::atomic<uint64_t> delay;
  // The runtime's own work has used up its share of the delay until this tick.
  std::atomic<uint64_t> discounted_until;

  alignas(64) std::atomic<uint64_t> experiment;  // the bits of an Experiment
  std::atomic<uint64_t> lapse_ticks;             // it ends then by itself, for the recorder may have gone

  alignas(64) std::atomic<uint64_t> sampled_ns;
  std::atomic<uint64_t> preempted_ns;      // of threads that could have run
  std::atomic<uint64_t> short_threads_ns;  // the CPU time of those that ended within kFewPeriods
  std::atomic<uint64_t> dropped_visits;

  ProgressPoint points[kMostPoints];
  std::atomic<uint64_t> place_ns[kMostPlaces];  // the CPU time of each
  PlaceTable places;
};

// The record of Topic::kCausal, for a sample whose place is not known. It is about the current stack, and is
// followed by an UnknownFrame for each that could settle the matter, innermost first.
struct PlaceQuestion {
  static constexpr size_t kMostFrames = 32;

  int64_t cpu_ns;
  PlaceId outer_place;    // where it belongs if all of those are out of scope
  PlaceId counted_place;  // where it was counted meanwhile
};

struct UnknownFrame {
  FrameKey key;
  uint64_t depth;  // from the innermost frame
};

}  // namespace wavelens::ring
