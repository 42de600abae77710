#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/file.hpp"
#include "base/log.hpp"
#include "cli/closing_summary.hpp"
#include "cli/commands.hpp"
#include "record/program.hpp"
#include "record/recorder.hpp"

namespace wavelens::cli {
namespace {

constexpr const char* kFooter =
    R"(The command's input, output, signals and exit status pass through unchanged.

Examples:
  wavelens record -- ./simulate --steps 100
  wavelens record -o train.wl -F 5000 -- python train.py
)";

void print_summary(const std::string& path) {
  try {
    [[maybe_unused]] const int nowhere_to_report = write_all(STDERR_FILENO, closing_summary(path));
  } catch (const Error& error) {
    tell(error.what(), error.remedy());
  }
}

// A shell, or make, tells a death by signal from any exit code.
int end_as(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would overwrite the program's
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(signal);
  return 128 + signal;
}

int record_program(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    throw UsageError("record needs a command to run", "Put it after --, as in: wavelens record -- ./app");
  }
  if (arguments.value("output") == "")
    throw UsageError("-o was given an empty name", "Name a directory to create.");
  const record::RecordOptions options{
      .command = arguments.operands,
      .output = arguments.value("output").value_or(""),
      .may_replace = arguments.has("force"),
      .keep_source = !arguments.has("no-source"),
      .rate_hz = arguments.number("frequency", 1, record::kHighestRateHz).value_or(record::kDefaultRateHz)};
  try {
    const record::Recorded recorded = record::record(options);
    if (!arguments.has("quiet")) print_summary(recorded.path);
    return end_as(recorded.wait_status);
  } catch (const record::CommandError& error) {
    tell(error.what(), error.remedy());
    return error.status();
  }
}

}  // namespace

Command record_command() {
  std::vector<Option> options = {
      {"output", 'o', "REC", "The directory to record into (default: wavelens-NAME-DATE-TIME.wl)"},
      {"frequency", 'F', "HZ", "Samples for each second of a thread's CPU time, 1 to 20000 (default: 1000)"},
      {"force", 'f', "", "Replace REC if it is a recording"},
      {"no-source", 0, "", "Keep source code out of the recording"},
      {"quiet", 'q', "", "Print no summary"},
  };
  return {"record",
          "Run a command and record where its time goes",
          "-- COMMAND...",
          SIZE_MAX,
          true,
          options,
          kFooter,
          record_program};
}

}  // namespace wavelens::cli
