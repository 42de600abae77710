#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "record/proc.hpp"

namespace wavelens::record {

// The descendants of a process. Not every kernel lists a process's children, so this goes through /proc, and
// reads about each process only once. One that loses its parent later stays in the family.
class Family {
 public:
  struct Member {
    uint32_t pid;
    uint32_t parent_pid;
  };

  explicit Family(uint32_t root_pid) : root_pid_(root_pid) {}

  // Those alive now, each after its parent if that is alive too. The recorder is never among them.
  std::vector<Member> list();
  // A child that may be gone before it is listed. Its own children can then still be told by their group or
  // session.
  void add_child(uint32_t pid);
  // For after a long rest, in which a pid may have gone to another process.
  void forget_strangers();

 private:
  struct Known {
    uint32_t parent_pid = 0;
    uint64_t generation = 0;  // 0 for a stranger
  };

  bool was_born_in_family(uint32_t pid, const ProcessStatus& status) const;

  uint32_t root_pid_;
  std::map<uint32_t, Known> known_;
  std::map<uint32_t, int64_t> recent_children_;  // when each was born, by pid
  bool has_listed_ = false;
};

}  // namespace wavelens::record
