#include "cli/commands.hpp"
#include "format/instrument.hpp"

int main(int argc, char** argv) {
  using namespace wavelens::cli;
  const int serves = argc > 1 && argv[1] == std::string_view(wavelens::instrument::kServeWord);
  // In the order of the help.
  const std::vector<Command> commands = {
      serves != 0 ? serve_command() : record_command(),
      instrument_command(),
      causal_command(),
      catch_command(),
      control_command(),
      report_command(),
      explain_command(),
      diff_command(),
      annotate_command(),
      view_command(),
      query_command(),
      export_command(),
      merge_command(),
      list_command(),
      doctor_command(),
  };
  return dispatch(commands, argc - serves, argv + serves);
}
