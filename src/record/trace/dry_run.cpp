#include "record/trace/dry_run.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "base/program_kind.hpp"
#include "base/text.hpp"
#include "binary/cache.hpp"
#include "binary/effort.hpp"
#include "binary/elf_file.hpp"
#include "record/program.hpp"
#include "record/seal/isolated.hpp"
#include "record/trace/losses.hpp"

namespace wavelens::record {
namespace {

std::string real_path(const std::string& path) {
  char real[PATH_MAX];
  return realpath(path.c_str(), real) == nullptr ? path : real;
}

// Ours, since the one that a file names could be any program.
std::string own_loader() {
  const std::unique_ptr<binary::ElfFile> self = binary::ElfFile::open(open_regular_file("/proc/self/exe"));
  const GElf_Phdr* segment = self ? self->segment(PT_INTERP) : nullptr;
  return segment == nullptr ? "" : std::string(binary::string_at(self->bytes_from(segment->p_vaddr), 0));
}

// The loader prints a line such as "libm.so.6 => /lib/libm.so.6 (0x7f...)" for each.
std::vector<std::string> with_libraries(const std::string& path) {
  const Fd listing = binary::memory_file();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, listing.get(), STDOUT_FILENO);
  std::string words[] = {own_loader(), "--list", path};
  char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments, environ) == 0)
    waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);

  std::vector<std::string> paths{path};
  const std::string text = read_at(listing.get(), 0, file_size(listing.get()));
  for (std::string_view line : split(text, '\n')) {
    line = trimmed(line.substr(0, line.rfind(" (0x")));
    if (const size_t arrow = line.find(" => "); arrow != line.npos) line.remove_prefix(arrow + 4);
    if (line.find('/') != line.npos) paths.push_back(real_path(std::string(line)));
  }
  return paths;
}

// A library need not be executable.
std::string checked_path(const std::string& command) {
  const bool is_path = command.find('/') != std::string::npos && access(command.c_str(), R_OK) == 0;
  std::string path = real_path(is_path ? command : find_command(command));
  if (!binary::ElfFile::open(open_regular_file(path))) {
    throw Error(shell_quoted(command) + " is no compiled program, so what it would load is not known",
                "Name the program or library that it runs.");
  }
  if (program_kind(AT_FDCWD, path.c_str()) != ProgramKind::kLoadsRuntime && path.find(".so") == path.npos) {
    throw Error(shell_quoted(command) +
                    " cannot load the tracer: it is static, set-user-ID, or not for glibc on this processor",
                "Link it dynamically. It can still be sampled, without --trace.");
  }
  return path;
}

}  // namespace

DryRun dry_run(const std::string& command, const TraceOptions& options) {
  DryRun result;
  FunctionChoice choice(options);
  for (const std::string& path : with_libraries(checked_path(command))) result.modules.push_back({path});
  std::vector<IsolatedJob> jobs;
  for (DryRun::Module& module : result.modules) {
    const auto run = [&](const Heartbeat&) {
      return save_outcome(plan_module(open_regular_file(module.path).get(), module.path, choice), choice);
    };
    const auto on_end = [&](const std::optional<std::string>& outcome) {
      if (!outcome) return result.complaints.push_back(losses::unplanned_module(module.path));
      module.functions = load_outcome(*outcome, choice);
      std::erase_if(module.functions, [](const PlannedFunction& function) { return !function.is_listed; });
    };
    jobs.push_back({std::string(base_name(module.path)), run, on_end});
  }
  run_isolated(jobs, {binary::available_cores(), "Reading functions", 600 * kSecond});
  const bool is_python = base_name(result.modules[0].path).starts_with("python");
  for (format::Loss& loss : choice.complaints()) {
    if (is_python) loss.remedy = "Python functions are known only once they run, so record to see them.";
    result.complaints.push_back(std::move(loss));
  }
  return result;
}

}  // namespace wavelens::record
