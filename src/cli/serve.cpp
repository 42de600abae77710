// `record` for a process that is running an instrumented file's stub, and waits for the answer.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <charconv>
#include <cstdlib>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"
#include "cli/record_options.hpp"
#include "cli/trace_options.hpp"
#include "format/instrument.hpp"
#include "record/instrument/built_in_selections.hpp"
#include "record/instrument/serving.hpp"
#include "record/output_name.hpp"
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

// A run that crashed did not wait for its recorder, which may still be finishing.
void wait_for_last_recorder(const record::RecordOptions& options) {
  constexpr int64_t kPatience = 5 * kSecond;
  constexpr timespec kPause = to_timespec(20 * kMillisecond);
  if (!options.may_replace || options.place) return;
  const std::string path =
      record::expand_output_name(options.output, options.served_pid, record::time_stamp());
  const Fd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const int64_t deadline_ns = monotonic_ns() + kPatience;
  while (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && monotonic_ns() < deadline_ns)
    nanosleep(&kPause, nullptr);
}

// That of `record` names options which a copy does not take.
std::string remedy_for_copy(const Error& error) {
  if (!error.remedy().empty() && error.remedy().find(" -o") == std::string::npos) return error.remedy();
  return "Move what is there away, or instrument the original again with another --record-to or with "
         "--replace.";
}

int serve(const Arguments& arguments) {
  Caller caller(arguments.operands);
  try {
    const std::string file = file_of(caller);
    record::RecordOptions options = options_for(caller, file, arguments);
    record::use_built_in_selections(options.trace, file, selection_in);
    wait_for_last_recorder(options);
    record::serve(options, file, caller.answer);
    return kExitSuccess;
  } catch (const Error& error) {
    if (!caller.answer) throw;
    tell(std::string("this run is not recorded: ") + error.what(), remedy_for_copy(error));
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
