#include "cli/commands.hpp"

namespace wavelens::cli {

Command diff_command() {
  return {"diff", "", "", 0, false, {}, "", [](const Arguments&) { return kExitFailure; }};
}

}  // namespace wavelens::cli
