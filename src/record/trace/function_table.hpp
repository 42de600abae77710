#pragma once

#include <string>
#include <vector>

#include "format/vocabulary.hpp"
#include "record/trace/module_plan.hpp"

namespace wavelens::record {

// What the numbers in the rings of calls stand for, in all processes of a recording. 0 stands for nothing.
struct FunctionTable {
  struct Identity {
    std::string name;
    const format::Module* module = nullptr;
    uint64_t address = 0;  // the line of a Python function
  };
  // Apart from the identities, as every event reads one.
  struct Traits {
    Role role = Role::kPlain;
    bool is_chosen = false;
  };

  uint32_t size() const { return static_cast<uint32_t>(traits.size()); }

  std::vector<Identity> identities{1};
  std::vector<Traits> traits{1};
};

}  // namespace wavelens::record
