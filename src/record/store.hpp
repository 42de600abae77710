#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "format/vocabulary.hpp"
#include "record/retention.hpp"

namespace wavelens::record {

// Writes a recording's streams. What does not fit on the disk waits in memory, up to a limit, in case space
// comes free; what never fits is counted as a loss.
class Store {
 public:
  // Writes the recorder's first chunk. Throws Error if it cannot. `tag` ends the names of the streams.
  Store(std::string directory, std::string tag, std::vector<format::Fact> facts);

  const std::string& directory() const { return directory_; }

  // From now on, deletes what was written longer ago. `origin_ns` is the monotonic time of the run's start.
  void keep_last(int64_t kept_ns, int64_t origin_ns);

  // To the stream of the batch's process.
  void write(const format::Batch& batch);
  // To the recorder's. Its facts and losses are never deleted.
  void write_own(format::Batch batch);
  // The same for one that is kept whole.
  void write_lasting(const format::Batch& batch) { enqueue(own_stream_, batch); }
  void retry();
  // Gives up on what still does not fit, and ends the recorder's own stream with the facts and losses.
  void close(format::Batch last);

 private:
  struct Unwritten {
    std::string path;
    std::string chunk;
    uint64_t events;
    int64_t cpu_ns;
    bool is_last;
  };

  void reserve_space();
  std::string file_for(const std::string& stream);
  void enqueue(std::string path, const format::Batch& batch);
  void give_up(const Unwritten& chunk);

  std::string directory_;
  std::string tag_;
  std::string own_stream_;
  std::optional<Retention> retention_;
  int64_t origin_ns_ = 0;
  std::optional<int64_t> noted_discard_ns_;
  Fd reserve_;  // a nameless file whose space is freed at the end, for the last chunks and the names
  std::deque<Unwritten> queue_;
  size_t queued_bytes_ = 0;
  uint64_t finished_streams_ = 0;
  int last_error_ = 0;
  uint64_t lost_events_ = 0;
  int64_t lost_cpu_ns_ = 0;
};

}  // namespace wavelens::record
