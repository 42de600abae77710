// How `wavelens control` reaches the recorder of a directory: by a socket in the abstract namespace, named
// after the directory's inode. That needs nothing of the file system, and vanishes with the recorder.
// The recorders of a job's ranks each take the first such name that is free.
#pragma once

#include <poll.h>

#include <functional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace wavelens::record {

enum class ControlRequest : char { kStart = 'a', kStop = 'o', kStatus = '?' };
enum class ControlState : char { kStarted = 'a', kStopped = 'o', kEnded = 'e', kForbidden = 'f' };

// Only the recorder's own user, and root, are obeyed.
class ControlListener {
 public:
  explicit ControlListener(const std::string& directory);

  void add_waits(std::vector<pollfd>& waits) const;
  void serve(const std::function<ControlState(ControlRequest)>& answer);

 private:
  Fd socket_;
  std::vector<Fd> connections_;
};

// The same for every path that leads to it on this machine. Throws Error.
std::string directory_id(const std::string& directory);
bool has_recorder_here(const std::string& directory);

struct ControlAnswer {
  ControlState state;  // started if any recorder is, and ended if all have
  size_t recorder_count;
};

// To all of the directory's recorders on this machine. Throws Error if none answers, or one refuses.
ControlAnswer send_control(const std::string& directory, ControlRequest request);

}  // namespace wavelens::record
