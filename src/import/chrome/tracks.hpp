// The processes and tracks of one Chrome trace. Their names may come before or after their events.
#pragma once

#include <map>
#include <string>

#include "import/chrome/event.hpp"

namespace wavelens::importers::chrome {

class Tracks {
 public:
  explicit Tracks(Trace& trace) : trace_(trace) {}

  TrackId of_thread(const Event& event);
  void note_call_on(TrackId thread) { latest_caller_ = thread; }
  TrackId of_gpu(const Event& event);
  // Where a flow or counter belongs, which does not say whether it is on a GPU.
  TrackId of_either(const Event& event);
  TrackId of_process(Identifier pid);
  std::string text_of(Identifier identifier) const;

  void take_metadata(const Event& event, std::span<const Value> values);

  // What the file says of all its processes.
  struct Common {
    std::string name;
    std::string host;
    int32_t rank = -1;
    std::optional<int64_t> time_shift;
    std::map<int64_t, std::string> device_models;
  };
  // Returns the processes.
  std::vector<ProcessId> finish(const Common& common);

 private:
  struct Key {
    Identifier pid;
    Identifier tid;
    bool is_gpu = false;

    bool operator==(const Key&) const = default;
    bool operator<(const Key& other) const {
      return std::tie(pid, tid, is_gpu) < std::tie(other.pid, other.tid, other.is_gpu);
    }
  };

  TrackId find(const Key& key, const auto& make);
  ProcessId process(Identifier pid);
  ProcessId first_process();
  ProcessId owner_of_gpu(Identifier pid);

  Trace& trace_;
  std::map<Identifier, ProcessId> processes_;
  std::optional<ProcessId> first_process_;
  std::optional<TrackId> latest_caller_;
  std::map<Identifier, ProcessId> gpu_owners_;
  std::map<Key, TrackId> tracks_;
  std::optional<std::pair<Key, TrackId>> latest_;
  std::map<Identifier, TrackId> process_tracks_;
  std::map<std::pair<ProcessId, int32_t>, TrackId> devices_;
  std::map<Identifier, StringId> process_names_;
  std::map<Identifier, int32_t> ranks_;
  std::map<std::pair<Identifier, Identifier>, StringId> thread_names_;
};

}  // namespace wavelens::importers::chrome
