// Keeps what opening a recording gives, in one file of the user's cache, so that the next time is quick.
#pragma once

#include <string>

#include "server/snapshot.hpp"

namespace wavelens::server {

// Beyond this, the indexes that were used longest ago are removed. The newest stays whatever its size.
constexpr uint64_t kMaxIndexCacheBytes = uint64_t{16} << 30;

class IndexCache {
 public:
  // Must be made before the recording is read, to notice if it changes meanwhile.
  IndexCache(std::string recording, const model::OpenOptions& options);

  // Fills the run, the stored answers and the timeline, if an index is there, whole and up to date.
  bool load(Snapshot& snapshot) const;

  // Makes the timeline of a snapshot that has all else, and keeps the index if that is worth it.
  void build(Snapshot& snapshot) const;

 private:
  uint64_t fingerprint() const;

  std::string recording_;
  uint64_t streams_;  // their fingerprint
  std::string name_;
};

}  // namespace wavelens::server
