// A run's faults, with all that is alike put together: the same crash in many ranks is one incident, and the
// threads or waves at one place are one entry.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/selection.hpp"
#include "format/faults.hpp"

namespace wavelens::analysis {

struct FaultSite {
  using Index = std::array<int64_t, 3>;
  struct Detail {
    std::string_view title;
    std::string_view text;
  };

  model::TrackId track = 0;
  model::StackId stack = 0;
  int64_t count = 1;
  int64_t wave = 0;  // its number in the run, from 1, if it is a wave
  std::optional<int64_t> pc, lanes, address, size, age_ns;
  std::optional<Index> block, thread;
  std::vector<Detail> details;
};

struct FaultEntry {
  format::SiteKind kind = format::SiteKind::kThread;
  std::string_view name;
  model::StackId stack = 0;
  bool is_culprit = false;
  bool has_finished = false;
  int64_t count = 0;
  std::vector<FaultSite> sites;  // never empty

  std::string_view detail(std::string_view title) const;  // that of any site
};

struct Incident {
  format::FaultKind kind = format::FaultKind::kCrash;
  std::string reason;
  int64_t ts = 0;  // of the first
  std::optional<int64_t> signal, address;
  std::vector<model::TrackId> processes;
  std::vector<FaultEntry> entries;  // the most telling first
};

bool has_faults(const model::Run& run);
// False for a dump or a log, and for a look at a process that was running already.
bool has_fault_times(const model::Run& run);
// GPU faults come first, since they cause crashes, and then crashes and hangs. Of hangs the latest is first.
std::vector<Incident> find_incidents(const Selection& selection);

// "ranks 0-3,7", "solver (pid 12)" or "3 processes", of the tracks' processes.
std::string who_text(const model::Run& run, const std::vector<model::TrackId>& tracks);
// "3 threads blocked: 11, 12, 13", "Launched at:" and the like.
std::string entry_title(const model::Run& run, const Incident& incident, const FaultEntry& entry);
// "block (1,0,0), thread (32,0,0)", as far as it is known.
std::string position_text(const FaultSite& site);
// "Crash: SIGSEGV: address not mapped, at 0x10"
std::string incident_title(const Incident& incident);
// What more could be learnt, and how. Empty if there is nothing to add.
std::string incident_advice(const model::Run& run, const Incident& incident);

}  // namespace wavelens::analysis
