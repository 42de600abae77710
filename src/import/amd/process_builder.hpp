#pragma once

#include <map>

#include "import/amd/counted_gpus.hpp"
#include "import/amd/pc_samples.hpp"
#include "import/amd/work_terms.hpp"

namespace wavelens::importers::amd {

// Puts the records of one process into a trace. Dispatches come before all other records.
class ProcessBuilder {
 public:
  // If it may be one of several counter passes, it holds its dispatches until they are released.
  ProcessBuilder(Trace& trace, format::Process process, bool may_be_pass);
  ProcessBuilder(const ProcessBuilder&) = delete;
  ProcessBuilder& operator=(const ProcessBuilder&) = delete;

  format::Process& process() { return trace_.process(id_); }
  ProcessTracks& tracks() { return tracks_; }
  CountedGpus& counted_gpus() { return counted_gpus_; }

  // Makes it remember each dispatch's kernel from here on.
  void expect_pc_samples() { expects_pc_samples_ = true; }

  void add(Dispatch dispatch);
  void add(Call call);
  void add(const Copy& copy);
  void add(const MemoryChange& change);
  void add(const PcSample& sample);
  void add_reading(TrackId track, StringId counter, int64_t time, double value);

  std::vector<Dispatch>& held() { return held_; }
  void release_held();
  // It is a further pass of another process, so nothing more of it counts.
  void drop();
  bool is_dropped() const { return is_dropped_; }

  void finish();

  ProcessId id() const { return id_; }
  // That of one of its records. Without any, what it has is at 0.
  std::optional<int64_t> some_time() const { return some_time_; }

 private:
  void place_kernel(Dispatch dispatch);
  void add_kernel(Dispatch& dispatch);
  void add_unplaced(int32_t device, int64_t time);
  void note_work(Agent agent, const Times& times);
  void add_values(Counters& counters);
  std::string_view category_of(const Call& call);

  Trace& trace_;
  ProcessId id_;
  ProcessTracks tracks_;
  PcSamples pc_samples_;
  KernelValues kernel_values_;
  CountedGpus counted_gpus_;
  bool is_holding_;
  bool is_dropped_ = false;
  bool expects_pc_samples_ = false;
  bool has_memory_counter_ = false;
  std::vector<Dispatch> held_;
  std::vector<MemoryChange> memory_changes_;
  std::vector<Value> values_;
  std::map<std::string, std::string_view, std::less<>> categories_;  // by domain
  std::optional<int64_t> some_time_;
  std::map<int32_t, int64_t> latest_starts_;           // of work, by device
  std::map<int32_t, std::vector<Dispatch>> unplaced_;  // by device, until that has work with times
  uint64_t backward_ = 0;
  uint64_t untimed_ = 0;
};

}  // namespace wavelens::importers::amd
