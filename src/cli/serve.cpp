// `record` for a process that is running an instrumented file's stub, and waits for the answer.
#include <fcntl.h>
#include <fmt/core.h>

#include <charconv>
#include <cstdlib>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "cli/record_options.hpp"
#include "cli/trace_options.hpp"
#include "format/instrument.hpp"
#include "record/instrument/built_in_selections.hpp"
#include "record/instrument/serving.hpp"
#include "record/proc.hpp"

namespace wavelens::cli {
namespace {

// See format/instrument.hpp.
struct Caller {
  explicit Caller(const std::vector<std::string>& operands) {
    const auto number = [&](size_t index) {
      uint64_t value = 0;
      if (index < operands.size())
        std::from_chars(operands[index].data(), operands[index].data() + operands[index].size(), value);
      if (value != 0) return value;
      throw UsageError("only an instrumented file may run this command", "See 'wavelens instrument --help'.");
    };
    pid = static_cast<uint32_t>(number(1));
    address = number(2);
    answer = Fd(static_cast<int>(number(3)));
    fcntl(answer.get(), F_SETFD, FD_CLOEXEC);
    is_library = operands[0] == instrument::kLibraryKind;
  }

  bool is_library = false;
  uint32_t pid = 0;
  uint64_t address = 0;
  Fd answer;
};

std::string file_of(const Caller& caller) {
  for (const record::CodeMapping& mapping : record::code_mappings(caller.pid)) {
    if (caller.address >= mapping.start && caller.address < mapping.end) return mapping.path;
  }
  throw Error(fmt::format("cannot read /proc/{}/maps", caller.pid),
              "Run the program where /proc is mounted.");
}

// From the command that a file has built in, where each option is one word.
record::TraceOptions selection_in(const std::vector<std::string>& command) {
  Arguments arguments;
  for (const std::string& word : command) {
    const size_t equals = word.find('=');
    if (word.starts_with("--trace") && equals != std::string::npos)
      arguments.options[word.substr(2, equals - 2)].push_back(word.substr(equals + 1));
  }
  return trace_from(arguments);
}

record::RecordOptions options_for(const Caller& caller, const std::string& file, const Arguments& arguments) {
  record::RecordOptions options = record_options_from(arguments);
  options.command = record::command_words(caller.pid);
  if (options.command.empty()) options.command = {file};
  options.served_pid = caller.pid;
  const auto variable = [](const char* name) {
    return std::string(std::getenv(name) == nullptr ? "" : std::getenv(name));
  };
  options.place = job_place(variable, caller.pid);
  if (caller.is_library) {  // these probes must be there from the start
    options.heap = ring::HeapMode::kOff;
    options.has_io = options.has_locks = false;
  }
  return options;
}

int serve(const Arguments& arguments) {
  Caller caller(arguments.operands);
  try {
    const std::string file = file_of(caller);
    record::RecordOptions options = options_for(caller, file, arguments);
    record::use_built_in_selections(options.trace, file, selection_in);
    record::serve(options, file, caller.answer);
    return kExitSuccess;
  } catch (const Error& error) {
    if (!caller.answer) throw;
    tell(
        std::string("this run is not recorded: ") + error.what(),
        error.remedy().empty() ? "Instrument the original again, with another --record-to." : error.remedy());
    record::decline(caller.answer);
    return kExitFailure;
  }
}

}  // namespace

Command serve_command() {
  Command command = record_command();
  command.run = serve;
  return command;
}

}  // namespace wavelens::cli
