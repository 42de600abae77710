// From the tree of tracks in one Perfetto trace to our processes and tracks.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "import/perfetto/clocks.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers::pftrace {

class Tracks {
 public:
  static constexpr int kMostAncestors = 64;  // those beyond are ignored, which also ends a cycle

  struct Place {
    ProcessId process = 0;
    TrackId track = 0;
  };

  Tracks(const Input& input, const Clocks& clocks, Trace& trace)
      : input_(input), clocks_(clocks), trace_(trace) {}

  // Adds to what is known of a track. Returns its uuid if it is a thread's, or else 0.
  uint64_t describe(std::string_view descriptor);

  // A track that was never described is made up.
  Place place_of(uint64_t uuid) { return place_of(uuid, 0); }
  ProcessId process_of(uint64_t uuid);
  std::string_view name_of(uint64_t uuid) const;
  TrackId thread(ProcessId process, uint32_t tid);  // with no tid, the process's own track
  ProcessId process(uint32_t pid);

  void add_reading(uint64_t uuid, int64_t time, double value);
  void finish();

 private:
  struct Descriptor {
    uint64_t parent = 0;
    std::string name;
    std::string description;
    std::optional<uint32_t> pid;
    std::optional<uint32_t> tid;
    bool is_counter = false;
    bool is_incremental = false;
    double multiplier = 1;
    double total = 0;
    std::optional<Place> place;  // once it has been used
  };

  Descriptor& descriptor(uint64_t uuid);
  void describe_process(std::string_view message, Descriptor& track);
  void describe_thread(std::string_view message, Descriptor& track);
  Place place_of(uint64_t uuid, int depth);
  Place new_place(uint64_t uuid, const Descriptor& track, int depth);
  ProcessId first_process();

  const Input& input_;
  const Clocks& clocks_;
  Trace& trace_;
  std::unordered_map<uint64_t, Descriptor> descriptors_;
  std::map<uint32_t, ProcessId> processes_;
  std::vector<ProcessId> unshifted_;  // those that came before the clocks were known
  std::map<std::pair<ProcessId, uint32_t>, TrackId> threads_;
  std::optional<ProcessId> first_process_;
};

// The first run of digits in the text.
std::optional<uint32_t> first_number(std::string_view text);

}  // namespace wavelens::importers::pftrace
