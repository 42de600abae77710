// Where the steps of a merge leave their results for the next, whether its workers are threads or the ranks
// of a job. Those share nothing but a directory, in which each only makes files of its own.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace wavelens::model::merge {

// The processes that merge together.
struct Crew {
  static constexpr uint32_t kMostMembers = 256;

  uint32_t member = 0;
  uint32_t size = 1;
  std::string launch;                   // the same in all members
  size_t threads = 1;                   // of this member
  int64_t patience_ns = 120 * kSecond;  // with one that gives no sign of life

  bool is_leader() const { return member == 0; }
};

enum class Stage : uint32_t {
  kPlan,
  kDigests,
  kOutlines,
  kMessages,
  kCollectives,
  kBounds,
  kMatches,
  kBlocks,
  kTallies
};

struct Bucket {
  Stage stage = Stage::kPlan;
  uint32_t number = 0;

  bool operator<(const Bucket& other) const {
    return std::pair(stage, number) < std::pair(other.stage, other.number);
  }
};

// A file that goes when it is closed. Throws Error.
Fd scratch_file();

class Workspace {
 public:
  // A crew of several makes a folder in `directory`. Throws Error.
  Workspace(Crew crew, const std::string& directory);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  // Unless the work was finished, the other members then give up too.
  ~Workspace();

  const Crew& crew() const { return crew_; }

  // Every member makes the same calls of this. It returns when each task has been done, by some thread of
  // some member, and what they put can be read. The leader does the first. Throws what a task throws.
  void share_out(const char* title, size_t tasks, const std::function<void(size_t task)>& work);
  // The same for many small items, each task being some of them. What a task puts then comes in fewer pieces.
  void share_out_items(const char* title, size_t items,
                       const std::function<void(std::span<const uint32_t>)>& work);
  // For a task that takes long, to say how far it is.
  void advance(double part_of_task);

  // These are for any thread.
  void put(Bucket bucket, std::string_view bytes);
  void for_each(Bucket bucket, const std::function<void(std::string_view)>& visit) const;  // in no order
  uint64_t bytes_in(Bucket bucket) const;

  // Each member calls it last. The others return once the leader has.
  void finish();

 private:
  struct Place {
    Bucket bucket;
    uint32_t member = 0;
    uint32_t round = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    const std::string* held = nullptr;  // in place of a file
  };
  struct Meter;

  bool is_shared() const { return crew_.size > 1; }
  std::string path_of(uint32_t member, uint32_t round) const;
  void do_own_tasks(const char* title, size_t tasks, const std::function<void(size_t task)>& work);
  void open_own_file();
  void publish_round();
  std::vector<Place> wait_for_places(uint32_t member) const;
  void wait_for(uint32_t member, const std::function<bool()>& is_done) const;
  std::string pulse_path(uint32_t member) const;
  void remove_folder();

  Crew crew_;
  std::string folder_;
  uint32_t round_ = 0;
  bool is_finished_ = false;
  Meter* meter_ = nullptr;
  std::jthread pulse_;  // it makes a file grow

  std::mutex mutex_;  // of what follows
  Fd file_;           // of this round, or of all if it is not shared
  uint64_t file_size_ = 0;
  std::vector<Place> new_places_;
  std::deque<std::string> held_;  // one who works alone needs no disk for a small recording
  size_t held_bytes_ = 0;

  std::map<Bucket, std::vector<Place>> places_;
};

}  // namespace wavelens::model::merge
