#pragma once

#include <string>
#include <vector>

#include "binary/addresses.hpp"
#include "format/call_records.hpp"
#include "record/trace/choice.hpp"

namespace wavelens::record {

// What a function means for the nesting of calls.
enum class Role : uint8_t {
  kPlain,
  kSplit,     // it has such a part as the next
  kOutlined,  // a part of the function of its name, and no second call when that one calls it
  // These are landmarks, and are traced even if they were not chosen.
  kLanding,  // it runs, or returns again, where an exception or a longjmp arrives
  kSwitch,   // it leaves for another stack, and returns when this one is resumed
};

struct PlannedFunction {
  std::string name;
  binary::Range range;
  std::string skip_reason;
  Role role = Role::kPlain;
  bool is_chosen = true;
  bool is_listed = true;  // it is chosen, and is no part of another that is
  bool calls_hooks = false;
};

struct ModulePlan {
  std::vector<PlannedFunction> functions;
  std::vector<ring::Patch> patches;
  std::vector<ring::HookedFunction> hooked;
  bool is_built_in = false;

  // As the tracer reads it, with no first function yet.
  std::string for_tracer() const;
};

// The file may be malformed, so call this in a process that can be lost. Throws Error unless it is ELF.
ModulePlan plan_module(int fd, const std::string& path, FunctionChoice& choice);

// For handing the functions, and what the choice has learnt, from that process to its parent.
std::string save_outcome(const ModulePlan& plan, const FunctionChoice& choice);
std::vector<PlannedFunction> load_outcome(std::string_view saved, FunctionChoice& choice);

}  // namespace wavelens::record
