#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace wavelens::cli;
  // In the order of the help.
  const std::vector<Command> commands = {
      record_command(), control_command(), report_command(), annotate_command(), view_command(),
      query_command(),  export_command(),  merge_command(),  list_command(),     doctor_command(),
  };
  return dispatch(commands, argc, argv);
}
