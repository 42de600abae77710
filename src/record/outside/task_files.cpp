#include "record/outside/task_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/clock.hpp"

namespace wavelens::record {
namespace {

// These files are read hundreds of times a second, so they are kept open, but only while descriptors are
// plentiful. The lowest free one tells.
Fd open_to_keep(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<rlim_t>(file.get()) < limit.rlim_cur / 5 ? std::move(file) : Fd();
}

// False, with errno set, if it cannot be read.
template <size_t kSize>
bool read_line(const Fd& kept, const std::string& directory, const char* name, char (&line)[kSize]) {
  const Fd opened(kept ? -1 : open((directory + name).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = kept || opened ? pread((kept ? kept : opened).get(), line, kSize - 1, 0) : -1;
  if (size > 0) line[size] = 0;
  return size > 0;
}

}  // namespace

TaskFiles::TaskFiles(uint32_t pid, uint32_t tid)
    : directory_(fmt::format("/proc/{}/task/{}/", pid, tid)),
      schedstat_(open_to_keep(directory_ + "schedstat")),
      syscall_(open_to_keep(directory_ + "syscall")) {}

std::optional<TaskClocks> TaskFiles::clocks() const {
  char line[80];
  if (!read_line(schedstat_, directory_, "schedstat", line)) return std::nullopt;
  char* next = line;
  return TaskClocks{std::strtoll(next, &next, 10), std::strtoll(next, &next, 10),
                    std::strtoull(next, &next, 10)};
}

// The line is "running", or the call's number and arguments if it is in one, and then the sp and pc.
TaskPosition TaskFiles::position() const {
  char line[256];
  if (!read_line(syscall_, directory_, "syscall", line)) {
    const char* name_end = read_line({}, directory_, "stat", line) ? std::strrchr(line, ')') : nullptr;
    if (name_end == nullptr || name_end[1] == 0 || name_end[2] == 'Z' || name_end[2] == 'X') return {};
    return {name_end[2] == 'R' ? TaskPosition::kRunning : TaskPosition::kBlockedOutOfSight};
  }
  if (line[0] == 'r') return {TaskPosition::kRunning};
  char* next = line;
  const bool is_futex = std::strtol(next, &next, 10) == SYS_futex;
  uint64_t words[8] = {};
  size_t count = 0;
  while (count < std::size(words) && *next == ' ') words[count++] = std::strtoull(next, &next, 16);
  if (count < 2 || words[count - 2] == 0) return {};
  return {TaskPosition::kBlocked, words[count - 1], words[count - 2], is_futex ? words[0] : 0};
}

std::optional<int64_t> TaskFiles::last_number_in_status(std::string_view key) const {
  const std::string status = read_file(directory_ + "status").value_or("");
  const size_t at = status.find(key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoll(status.c_str() + status.rfind('\t', status.find('\n', at + 1)), nullptr, 10);
}

std::optional<int64_t> TaskFiles::waits() const {
  return last_number_in_status("\nvoluntary_ctxt_switches:\t");
}

uint32_t TaskFiles::own_tid() const {
  return static_cast<uint32_t>(last_number_in_status("\nNSpid:\t").value_or(0));
}

bool has_task_clocks() {
  static const std::optional<TaskClocks> clocks = TaskFiles(getpid(), getpid()).clocks();
  return clocks && clocks->turns != 0;
}

int64_t longest_clock_lag_ns() {
  static const int64_t lag_ns = [] {
    const std::string tickless = read_file("/sys/devices/system/cpu/nohz_full").value_or("");
    const bool all_tick = tickless.find_first_of("0123456789") == std::string::npos;
    return all_tick && scheduler_tick_ns() > 0 ? scheduler_tick_ns() : 2 * kSecond;
  }();
  return lag_ns;
}

}  // namespace wavelens::record
