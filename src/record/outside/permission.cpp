#include "record/outside/permission.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "record/outside/remote_memory.hpp"
#include "record/outside/task_files.hpp"
#include "record/proc.hpp"

namespace wavelens::record {
namespace {

constexpr const char* kOrStartIt = " Or start it under `wavelens record --paused`, which needs no privilege.";

uint64_t status_number(const std::string& status, const std::string& key, int base = 10) {
  const size_t at = status.find("\n" + key + ":");
  return at == std::string::npos ? 0 : std::strtoull(status.c_str() + at + key.size() + 2, nullptr, base);
}

// The kernel checks the permission before the address. Returns the errno, EFAULT if all is well.
int try_reading(uint32_t pid) {
  uint8_t byte = 0;
  return copy_remote_memory(pid, 0, {&byte, 1}) == 0 ? errno : EFAULT;
}

// In the order in which the kernel checks.
Error refusal(uint32_t pid, const std::string& status) {
  const std::string start = fmt::format("cannot attach to process {}: ", pid);
  const auto needs_capability = [&](const std::string& reason, const std::string& remedy) {
    return Error(start + reason + ", so reading it needs CAP_SYS_PTRACE", remedy + kOrStartIt);
  };
  const std::string as_root = "Run wavelens with sudo; in a container, add --cap-add SYS_PTRACE.";
  if (try_reading(getpid()) != EFAULT) {
    return {start + "a seccomp filter forbids process_vm_readv",
            "Allow that call; with Docker, add --cap-add SYS_PTRACE." + std::string(kOrStartIt)};
  }
  if (const uint64_t owner = status_number(status, "Uid"); owner != getuid())
    return needs_capability(fmt::format("it belongs to user {}", owner),
                            "Attach as that user, or with sudo.");
  if (status_number(status, "Gid") != getgid()) return needs_capability("it runs in another group", as_root);
  const uint64_t own_capabilities = status_number(read_file("/proc/self/status").value_or(""), "CapPrm", 16);
  if ((status_number(status, "CapPrm", 16) & ~own_capabilities) != 0)
    return needs_capability("it has capabilities that we lack", as_root);
  if (struct stat file{};
      stat(fmt::format("/proc/{}/mem", pid).c_str(), &file) == 0 && file.st_uid != getuid())
    return needs_capability("it is not dumpable, as after a change of user or prctl(PR_SET_DUMPABLE, 0)",
                            as_root);

  const long scope =
      std::strtol(read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0").c_str(), nullptr, 10);
  if (scope >= 3)
    return {start + "kernel.yama.ptrace_scope is 3, which forbids it to all until the next boot",
            kOrStartIt + 1};
  if (scope > 0) {
    return needs_capability(fmt::format("kernel.yama.ptrace_scope is {}", scope),
                            "Run `sudo sysctl kernel.yama.ptrace_scope=0`, or run wavelens with sudo.");
  }
  return needs_capability("a security module (AppArmor or SELinux) or a user namespace denies ptrace access",
                          as_root);
}

}  // namespace

uint32_t check_can_attach(uint32_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  if (status.empty() && kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH) {
    throw Error(fmt::format("there is no process {}", pid),
                "Find its pid with `pgrep -a NAME`, on this machine and in this container.");
  }
  if (status.empty()) {
    throw Error(
        fmt::format(
            "cannot attach to process {}: /proc hides it (hidepid), so reading it needs CAP_SYS_PTRACE", pid),
        "Attach as its user, or with sudo.");
  }
  pid = static_cast<uint32_t>(status_number(status, "Tgid"));
  if (pid == static_cast<uint32_t>(getpid()))
    throw Error(fmt::format("process {} is this recorder", pid), "Name another.");
  if (!has_task_clocks()) {
    throw Error("cannot attach: this kernel has no /proc/PID/schedstat",
                "Start the program under `wavelens record --paused`.");
  }
  // The main thread may have ended before the others.
  for (const uint32_t tid : list_threads(pid)) {
    const int error = try_reading(tid);
    if (error == EFAULT) return pid;
    if (error != ESRCH) throw refusal(pid, status);
  }
  throw Error(fmt::format("process {} has ended, or is part of the kernel", pid),
              "Name one that is running a program.");
}

}  // namespace wavelens::record
