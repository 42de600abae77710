// How `wavelens control` reaches the recorder of a directory: by a socket in the abstract namespace, named
// after the directory's inode. That needs nothing of the file system, and vanishes with the recorder.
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

// Throws Error if no recorder answers, or it refuses.
ControlState send_control(const std::string& directory, ControlRequest request);

}  // namespace wavelens::record
