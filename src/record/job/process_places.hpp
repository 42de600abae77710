#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/launcher.hpp"
#include "format/vocabulary.hpp"
#include "record/options.hpp"

namespace wavelens::record {

// Works out which rank of which job each process belongs to: by its own environment, or else by descent.
class ProcessPlaces {
 public:
  explicit ProcessPlaces(const RecordOptions& options);

  // Of a process that has just started or called exec. Each of the variables, as NAME=VALUE, and each of the
  // command's words ends in a zero byte. Returns whether it is to be recorded.
  bool add(uint32_t pid, uint32_t parent_pid, std::string_view variables, std::string_view command);
  // The same, from /proc.
  bool add(uint32_t pid, uint32_t parent_pid);

  void label(format::Process& process) const;
  // Those that had ended by the call before, whose children have announced themselves since.
  void forget_ended();

 private:
  struct Known {
    std::optional<JobPlace> told;   // by its environment
    std::optional<JobPlace> place;  // a launcher has none, whatever it was told
    std::string hydra_address;      // of the nearest proxy above it
    bool has_ended = false;
  };

  const Known& origin_of(uint32_t pid, uint32_t parent_pid) const;

  const RankList& chosen_;
  Known own_;
  std::map<uint32_t, Known> known_;  // by pid
};

}  // namespace wavelens::record
