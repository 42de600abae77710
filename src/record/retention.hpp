#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>

namespace wavelens::record {

// Divides all streams into numbered parts at the same moments, and deletes the parts that have grown old.
//
// Age is reckoned in recorded time, so that a long pause does not wipe out the window that came before it.
class Retention {
 public:
  explicit Retention(int64_t kept_ns) : kept_ns_(kept_ns) {}

  // The file for a stream's next chunk.
  std::string part_for(const std::string& stream, int64_t now_ns, bool is_of_process = true);
  bool is_due(const std::string& file) const { return doomed_.contains(file); }
  // Deletes what is due.
  void discard();
  // The time of the last chunk of a process that is deleted, or due to be. The recorder's own are written
  // at other moments, and count only where the processes have long had nothing to write.
  std::optional<int64_t> discarded_until_ns() const { return discarded_until_ns_; }

 private:
  struct Generation {
    uint64_t number = 0;
    int64_t first_age_ns = 0;
    int64_t last_age_ns = 0;
    int64_t last_ns = 0;
    int64_t covered_until_ns = 0;
    std::set<std::string> files;
  };

  int64_t kept_ns_;
  int64_t covered_until_ns_ = 0;
  std::deque<Generation> generations_;
  std::set<std::string> doomed_;
  std::optional<int64_t> discarded_until_ns_;
};

}  // namespace wavelens::record
