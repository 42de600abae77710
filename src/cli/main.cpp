#include "cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace wavelens::cli;
  // In the order of the help.
  const std::vector<Command> commands = {};
  return dispatch(commands, argc, argv);
}
