#include "cli/commands.hpp"

namespace wavelens::cli {

Command catch_command() {
  return {"catch", "", "", 0, false, {}, "", [](const Arguments&) { return kExitFailure; }};
}

}  // namespace wavelens::cli
