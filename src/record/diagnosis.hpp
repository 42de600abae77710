#pragma once

#include <string>
#include <vector>

namespace wavelens::record {

struct Check {
  enum class State {
    kOk,
    kLimited,  // recording works, with less
    kAbsent,   // an optional part is not there
    kBroken,   // nothing can be recorded
  };

  std::string subject;
  State state = State::kOk;
  std::string finding;
  std::string remedy;
};

// Tries each thing that recording depends on.
std::vector<Check> diagnose();

}  // namespace wavelens::record
