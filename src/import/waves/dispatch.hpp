#pragma once

#include <map>
#include <span>
#include <string>

#include "import/waves/listing.hpp"
#include "import/waves/waits.hpp"

namespace wavelens::importers::waves {

// Puts the thread trace of one dispatch into the vocabulary, as a process: see format/waves.hpp.
class Dispatch {
 public:
  // `wave_count` is of the whole run, and must outlive it.
  Dispatch(Trace& trace, std::string_view name, int64_t& wave_count);

  ProcessId process() const { return process_; }
  Listing& listing() { return listing_; }
  std::optional<int64_t> first_cycle() const { return first_cycle_; }

  // Also adds its costs to the listing.
  void add_wave(const Wave& wave, int64_t generation);
  // Adds the waves that add_wave has not had, so it comes after all of those.
  void add_occupancy(std::vector<SlotChange> changes);
  void add_readings(std::vector<Reading> readings, std::span<const std::string> names);
  void add_clock(double hertz);

 private:
  TrackId track_of(const Slot& slot);
  TrackId own_track();
  void see(int64_t cycle) { first_cycle_ = std::min(first_cycle_.value_or(cycle), cycle); }
  void add_wave_span(const Slot& slot, int64_t begin, int64_t end, StringId kernel,
                     std::optional<int64_t> steps);
  void add_steps(const Wave& wave, int64_t generation);
  void add_states(const Wave& wave);
  bool was_traced(const Slot& slot, int64_t begin) const;

  Trace& trace_;
  ProcessId process_;
  Listing listing_;
  int64_t& wave_count_;
  std::optional<int64_t> first_cycle_;
  std::optional<TrackId> own_track_;
  std::map<Slot, TrackId> tracks_;
  std::multimap<Slot, int64_t> traced_beginnings_;
  std::vector<WaitRole> roles_;  // by line
};

}  // namespace wavelens::importers::waves
