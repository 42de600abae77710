#pragma once

#include <climits>
#include <string_view>

#include "format/session.hpp"

namespace wavelens::runtime {

// What the recorder put in the environment. It is copied, because the program may overwrite or clear that.
struct Settings {
  static constexpr size_t kInheritedCount = 3 + std::size(ring::kProbeVariables);

  ring::Session session;
  const char* socket_path;
  long served_pid;              // see format/instrument.hpp; 0 if there is none
  char library_path[PATH_MAX];  // as it stands in LD_PRELOAD
  // The NAME=VALUE entries, other than LD_PRELOAD, that a child needs; an absent one is empty.
  char inherited[kInheritedCount][4 * PATH_MAX];

  // False if there is no session, or it is of another build.
  bool load(char* const* environment);
};

// The value in an entry of the environment, if the entry is of that variable.
const char* value_if_named(const char* entry, std::string_view name);
const char* find_variable(char* const* environment, std::string_view name);

}  // namespace wavelens::runtime
