#include "cli/commands.hpp"

namespace wavelens::cli {

Command explain_command() {
  return {"explain", "", "", 0, false, {}, "", [](const Arguments&) { return kExitFailure; }};
}

}  // namespace wavelens::cli
