#include "record/machine.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/perf_clock.hpp"
#include "base/text.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::record {
namespace {

long kernel_setting(const std::string& name, long fallback) {
  const std::optional<std::string> text = read_file("/proc/sys/kernel/" + name);
  return text ? std::strtol(text->c_str(), nullptr, 10) : fallback;
}

int open_error(bool raises_sigtrap) {
  const long fd = open_perf_clock(0, kMillisecond, raises_sigtrap);
  if (fd >= 0) close(static_cast<int>(fd));
  return fd < 0 ? static_cast<int>(-fd) : 0;
}

// 0 or the errno. A seccomp filter may answer the call by killing the caller, so under one a child makes it.
int try_perf(bool raises_sigtrap) {
  if (prctl(PR_GET_SECCOMP) <= 0) return open_error(raises_sigtrap);
  const sighandler_t inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    _exit(open_error(raises_sigtrap));
  }
  int status = 0;
  const bool has_exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
  std::signal(SIGCHLD, inherited);
  return has_exited ? WEXITSTATUS(status) : EPERM;
}

// Linux 5.13 brought the feature, but until 6.1 it could kill a thread that had the signal blocked, or lose
// it.
bool has_sound_sigtrap() {
  const std::string release = kernel_release();
  char* rest = nullptr;
  const long major = std::strtol(release.c_str(), &rest, 10);
  const long minor = *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0;
  return std::pair(major, minor) >= std::pair(6L, 1L);
}

PerfSupport explain_refusal(int error) {
  PerfSupport support;
  const long paranoia = kernel_setting("perf_event_paranoid", -1);
  if (error == EACCES && paranoia > 2) {
    support.obstacle = fmt::format("kernel.perf_event_paranoid is {}", paranoia);
    support.remedy = "Have an administrator run: sysctl kernel.perf_event_paranoid=2";
  } else if (prctl(PR_GET_SECCOMP) > 0) {
    support.obstacle = "a seccomp filter refuses perf_event_open";
    support.remedy = "Allow the call in the container's profile, as `docker run --cap-add PERFMON` does.";
  } else {
    support.obstacle = fmt::format("perf_event_open fails: {}", std::strerror(error));
    support.remedy = "It needs a kernel with CONFIG_PERF_EVENTS, and no sandbox or emulator in between.";
  }
  return support;
}

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

std::string_view PerfSupport::runtime_sampler() const {
  return mode == ring::PerfMode::kNone ? format::sampler::kTimers : format::sampler::kPerf;
}

PerfSupport probe_perf() {
  if (is_avoided("perf"))
    return {ring::PerfMode::kNone, 0, "WAVELENS_AVOID lists perf", "Unset WAVELENS_AVOID."};
  const bool has_sigtrap = !is_avoided("sigtrap") && has_sound_sigtrap() && try_perf(true) == 0;
  if (const int error = has_sigtrap ? 0 : try_perf(false)) return explain_refusal(error);
  return {has_sigtrap ? ring::PerfMode::kSigtrap : ring::PerfMode::kAsync,
          static_cast<uint32_t>(std::max(1L, kernel_setting("perf_event_max_sample_rate", 100'000)))};
}

// The kernel withdraws the counter from this list if it finds it unsteady, or out of step between processors.
TickSource best_tick_source() {
  const std::string sources =
      " " + read_file("/sys/devices/system/clocksource/clocksource0/available_clocksource").value_or("");
  const bool is_trusted = sources.find(fmt::format(" {} ", processor::kCounterName)) != std::string::npos;
  return is_trusted && !is_avoided("tsc") ? TickSource::kProcessor : TickSource::kMonotonic;
}

bool is_avoided(std::string_view feature) {
  constexpr std::string_view kFeatures[] = {"", "perf", "sigtrap", "tsc", "find-object"};
  const char* list = std::getenv("WAVELENS_AVOID");
  bool is_listed = false;
  for (const std::string_view word : split(list == nullptr ? "" : list, ',')) {
    if (std::find(std::begin(kFeatures), std::end(kFeatures), word) == std::end(kFeatures)) {
      throw UsageError(fmt::format("WAVELENS_AVOID lists '{}', which is not a feature", word),
                       "List any of perf, sigtrap, tsc and find-object, with commas between.");
    }
    is_listed = is_listed || word == feature;
  }
  return is_listed;
}

std::string host_name() {
  return system_names().nodename;
}

std::string kernel_release() {
  return system_names().release;
}

std::string cpu_model() {
  constexpr std::string_view kKey = "model name\t: ";
  const Fd file = open_regular_file("/proc/cpuinfo");
  const std::string text = read_at(file.get(), 0, 1024);  // the whole file takes long on a large machine
  const size_t start = text.find(kKey);
  if (start == std::string::npos) return "";
  return std::string(split(std::string_view(text).substr(start + kKey.size()), '\n').front());
}

}  // namespace wavelens::record
