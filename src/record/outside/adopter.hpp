#pragma once

#include <map>
#include <string>

#include "record/chore.hpp"
#include "record/collector.hpp"
#include "record/outside/family.hpp"

namespace wavelens::record {

// Finds the processes and threads that no runtime will announce, and has them sampled from outside: all under
// a process that was attached to, and those of a command that are static, use another C library or
// are in a container with a cleaned environment.
class Adopter final : public Chore {
 public:
  // The family is that of `ancestor_pid`. For a command it is the recorder, whose children its orphans
  // become.
  Adopter(Collector& collector, uint32_t root_pid, uint32_t ancestor_pid, bool is_attached);

  int64_t attend(int64_t now_ns) override;

 private:
  int64_t follow_into_containers(int64_t now_ns);
  int64_t look_for_outsiders(int64_t now_ns);
  bool has_new_tasks();
  bool has_new_hint();
  bool has_any_called_exec() const;
  void search(bool are_new);
  bool consider(uint32_t pid, bool is_under_outsider, bool is_new);
  bool may_announce_itself(uint32_t pid);

  Collector& collector_;
  bool is_attached_;
  Family family_;
  uint64_t hints_ = 0;
  std::string newest_task_;
  std::map<uint32_t, int64_t> silent_since_;  // by pid, of those that may yet announce themselves
  int64_t next_check_ns_ = 0;
  int64_t rested_ns_ = 0;    // searching takes at most a small share of the time
  int64_t adopting_ns_ = 0;  // of the present search, which is no reason to rest
  int64_t search_until_ns_ = 0;
  int64_t next_container_check_ns_ = 0;
};

}  // namespace wavelens::record
