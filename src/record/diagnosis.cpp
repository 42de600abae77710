#include "record/diagnosis.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/file.hpp"
#include "record/environment.hpp"
#include "record/events/catalogue.hpp"
#include "record/gpu_diagnosis.hpp"
#include "record/installation.hpp"
#include "record/listener.hpp"
#include "record/machine.hpp"
#include "record/recorder.hpp"

namespace wavelens::record {
namespace {

using State = Check::State;

Check check_injection() {
  try {
    const Listener listener;
    injected_environment({}, listener.path(), "");
    return {"recording", State::kOk, "programs get " + runtime_library()};
  } catch (const Error& error) {
    return {"recording", State::kBroken, error.what(), error.remedy()};
  }
}

Check check_probes() {
  std::string present;
  std::string absent;
  const auto add = [&](std::string_view name, bool is_present) {
    std::string& list = is_present ? present : absent;
    list.append(list.empty() ? "" : ", ").append(name);
  };
  for (const std::string_view name : {"cuda", "nvtx", "rocm", "opencl", "level_zero", "mpi", "openmp",
                                      "kokkos", "heap", "io", "locks", "trace", "causal"})
    add(name, !probe_library(name).empty());
#ifdef __x86_64__
  add("instrument", !probe_library("stub").empty() && !probe_library("late").empty());
#endif
  if (absent.empty()) return {"probes", State::kOk, present};
  return {"probes", State::kLimited,
          fmt::format("{}; built without {}", present.empty() ? "none" : present, absent),
          "Configuring the build with cmake says what each needs."};
}

Check check_perf(const PerfSupport& perf) {
  if (perf.mode == ring::PerfMode::kNone) {
    return {"perf events", State::kLimited, perf.obstacle + ", so timers take all samples", perf.remedy};
  }
  const char* cost =
      perf.mode == ring::PerfMode::kAsync ? "; Linux 6.1 or later makes each sample cheaper" : "";
  return {
      "perf events", State::kOk,
      fmt::format("sampling at up to {} Hz{}", std::min<double>(perf.highest_rate_hz, kHighestRateHz), cost)};
}

Check check_timers(const PerfSupport& perf) {
  sigevent event{};
  event.sigev_notify = SIGEV_NONE;
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
    return {"CPU timers", perf.mode == ring::PerfMode::kNone ? State::kBroken : State::kLimited,
            fmt::format("timer_create fails: {}", std::strerror(errno)),
            "Raise the limit on pending signals (ulimit -i), or allow the call in the sandbox."};
  }
  timer_delete(timer);
  return {"CPU timers", State::kOk,
          fmt::format("system calls are sampled at the kernel's tick, {} Hz",
                      kSecond / std::max<int64_t>(scheduler_tick_ns(), 1))};
}

Check check_clock() {
  if (best_tick_source() == TickSource::kProcessor)
    return {"clock", State::kOk, "the processor's time stamp counter"};
  return {"clock", State::kOk, "CLOCK_MONOTONIC, as the kernel does not vouch for the time stamp counter"};
}

Check check_system_names() {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers != nullptr && *servers != 0) {
    if (dlopen("libdebuginfod.so.1", RTLD_LAZY) != nullptr) {
      return {"debuginfod", State::kOk, fmt::format("missing debug files are fetched from {}", servers)};
    }
    return {"debuginfod", State::kLimited, "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 cannot be loaded",
            "Install it: libdebuginfod1 on Debian and Ubuntu, elfutils-debuginfod-client on RHEL."};
  }
  return {"debuginfod", State::kAbsent,
          "not set up, so system libraries have lines only if their debug packages are installed",
          "Set DEBUGINFOD_URLS to your distribution's server."};
}

Check check_event_names(const std::string& library, const Obstacle& obstacle) {
  if (!obstacle) return {library, State::kOk, "--event takes its names"};
  return {library, State::kAbsent, obstacle.cause, obstacle.remedy};
}

}  // namespace

std::vector<Check> diagnose() {
  const PerfSupport perf = probe_perf();
  std::vector<Check> checks = {check_injection(),  check_probes(), check_perf(perf),
                               check_timers(perf), check_clock(),  check_system_names()};
  for (Check& check : diagnose_gpus()) checks.push_back(std::move(check));
  checks.push_back(check_event_names("libpfm4", pfm::obstacle()));
  checks.push_back(check_event_names("PAPI", papi::obstacle()));
  return checks;
}

}  // namespace wavelens::record
