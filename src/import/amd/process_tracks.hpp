#pragma once

#include <map>
#include <optional>
#include <string>

#include "import/amd/records.hpp"

namespace wavelens::importers::amd {

// The tracks of one process, each made when it is first needed and named as the recorder names them.
class ProcessTracks {
 public:
  ProcessTracks(Trace& trace, ProcessId process) : trace_(trace), process_(process) {}

  // Before the device's first use.
  void describe(Agent agent, std::string_view model);
  void describe_all(std::string_view model);

  TrackId thread(int64_t tid);  // the main one, if it is 0 or untold
  TrackId device(Agent agent);  // for the host, that of the first GPU
  TrackId queue(Agent agent, int64_t number);
  TrackId copies(Agent agent);
  TrackId whole();

 private:
  int32_t number_of(Agent agent) const;

  Trace& trace_;
  ProcessId process_;
  std::map<int32_t, std::string> models_;
  std::string usual_model_;
  std::map<uint32_t, TrackId> threads_;
  std::map<int32_t, TrackId> devices_;
  std::map<std::pair<int32_t, int64_t>, TrackId> queues_;
  std::map<int32_t, TrackId> copies_;
  std::optional<TrackId> whole_;
};

}  // namespace wavelens::importers::amd
