#include "record/faults/hang_dumps.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/code/tool.hpp"
#include "record/seal/isolated.hpp"

namespace wavelens::record {
namespace {

std::string find_debugger() {
  const char* home = std::getenv("CUDA_HOME");
  return binary::find_tool(
      {"cuda-gdb", std::string(home != nullptr ? home : "/usr/local/cuda") + "/bin/cuda-gdb"});
}

// All that it printed, since it exits with 0 after most failures.
std::string debug(const std::string& debugger, std::initializer_list<std::string> arguments) {
  std::vector<std::string> words = {"/bin/sh", "-c",   R"("$@" 2>&1; true)", "sh", debugger, "-nx",
                                    "-batch",  "-iex", "set auto-load off"};
  words.insert(words.end(), arguments);
  const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  binary::ToolOutput output = binary::run_tool(words, nothing.get(), [] {});
  return output.fault.empty() ? output.text : output.fault;
}

// Its remarks on threads and processes are in brackets.
std::string last_complaint(const std::string& output) {
  std::string_view last = "nothing";
  for (const std::string_view line : split(output, '\n')) {
    if (!trimmed(line).empty() && !line.starts_with('[')) last = trimmed(line);
    if (line.starts_with("ptrace:")) break;
  }
  return std::string(last);
}

std::string quoted_for_debugger(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' || letter == '\\' ? 1 : 0, '\\') += letter;
  return quoted + '"';
}

// Empty if it can take dumps.
std::string obstacle_of(const std::string& debugger) {
  if (debugger.empty()) return "cuda-gdb was not found";
  // An older one would take the options for the name of a core file of the whole process.
  if (debug(debugger, {"-ex", "help gcore"}).find("--no-cpu") == std::string::npos)
    return "this cuda-gdb cannot dump the GPU alone";
  return "";
}

// Returns why not. It is the program that writes the dump, wherever its directory is.
std::string take(const std::string& debugger, const WantedDump& dump) {
  const std::string pid = std::to_string(dump.pid);
  const std::string command =
      "gcore --no-cpu --cuda-flags skip_global_memory,skip_constbank_memory --cuda-core-file " +
      quoted_for_debugger(dump.path);
  const std::string output = debug(debugger, {"-p", pid, "-ex", command});
  // If the program has ended meanwhile, the recorder has taken the dump already.
  const bool was_written = access(dump.path.c_str(), F_OK) == 0 || kill(dump.pid, 0) != 0;
  return was_written ? "" : "cuda-gdb wrote no dump, and said: " + last_complaint(output);
}

}  // namespace

std::string reason_path(const std::string& dump_path) {
  return dump_path + ".why";
}

pid_t start_hang_dumps(const std::vector<WantedDump>& dumps) {
  if (const pid_t child = fork(); child != 0) return std::max(child, 0);
  work_and_exit([&] {
    setpgid(0, 0);  // a Ctrl-C for the program must not interrupt the debugger while that holds it
    const std::string debugger = find_debugger();
    const std::string obstacle = obstacle_of(debugger);
    for (const WantedDump& dump : dumps) {
      const std::string reason = obstacle.empty() ? take(debugger, dump) : obstacle;
      if (reason.empty()) continue;
      const Fd file(open(reason_path(dump.path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
      if (!file || write_all(file.get(), reason) != 0) return false;
    }
    return true;
  });
}

}  // namespace wavelens::record
