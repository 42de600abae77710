#include "record/events/perf_event.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>

#include "base/clock.hpp"
#include "base/perf_clock.hpp"
#include "base/text.hpp"
#include "record/machine.hpp"

namespace wavelens::record {
namespace {

bool is_software(const Encoding& encoding, uint64_t config) {
  return encoding.type == PERF_TYPE_SOFTWARE && encoding.config == config;
}

bool is_clock(const Encoding& encoding) {
  return is_software(encoding, PERF_COUNT_SW_TASK_CLOCK) || is_software(encoding, PERF_COUNT_SW_CPU_CLOCK);
}

// The kernel gives such a source a list of processors, one for each socket or die.
std::map<uint32_t, std::vector<int>> find_machine_wide_sources() {
  const std::string sources = "/sys/bus/event_source/devices";
  std::map<uint32_t, std::vector<int>> by_type;
  for (const std::string& name : list_directory(sources)) {
    const std::optional<std::string> list = read_file(fmt::format("{}/{}/cpumask", sources, name));
    const std::optional<std::string> type = read_file(fmt::format("{}/{}/type", sources, name));
    if (!list || !type) continue;
    std::vector<int>& processors = by_type[static_cast<uint32_t>(std::strtoul(type->c_str(), nullptr, 10))];
    const auto number = [](std::string_view text) {
      return static_cast<int>(std::strtol(std::string(text).c_str(), nullptr, 10));
    };
    for (const std::string_view range : split(*list, ',')) {
      const std::vector<std::string_view> ends = split(range, '-');
      for (int processor = number(ends.front()); processor <= number(ends.back()); ++processor)
        processors.push_back(processor);
    }
  }
  return by_type;
}

perf_event_attr counting_attributes(const Encoding& encoding) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = encoding.type;
  event.config = encoding.config;
  event.config1 = encoding.config1;
  event.config2 = encoding.config2;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  return event;
}

Fd open_counter(const perf_event_attr& event, long tid, int processor) {
  return Fd(static_cast<int>(syscall(SYS_perf_event_open, &event, tid, processor, -1, PERF_FLAG_FD_CLOEXEC)));
}

Obstacle explain(const Encoding& encoding, bool is_machine_wide, int error) {
  if (error == EACCES || error == EPERM) {
    const int needed = is_machine_wide ? 0 : encoding.in_kernel ? 1 : 2;
    return {fmt::format("counting {} needs CAP_PERFMON, or a kernel.perf_event_paranoid of at most {}",
                        is_machine_wide      ? "for the whole machine"
                        : encoding.in_kernel ? "in the kernel"
                                             : "it",
                        needed),
            fmt::format("Have an administrator run: sysctl kernel.perf_event_paranoid={}", needed)};
  }
  static const bool has_hardware =
      static_cast<bool>(open_thread_counter({PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}, 0));
  if (!has_hardware && encoding.type != PERF_TYPE_SOFTWARE && encoding.type != PERF_TYPE_TRACEPOINT) {
    return {"this machine shows no hardware counters",
            "A virtual machine has them only if its host passes them through."};
  }
  if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV)
    return {"this processor or kernel does not have it", kChooseAnother};
  return {fmt::format("the kernel refuses it: {}", std::strerror(error)), kChooseAnother};
}

}  // namespace

bool happens_only_in_kernel(const Encoding& encoding) {
  constexpr uint64_t kCgroupSwitches = 11;  // newer than the oldest headers that we build with
  return !encoding.in_user || encoding.type == PERF_TYPE_TRACEPOINT ||
         is_software(encoding, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
         is_software(encoding, PERF_COUNT_SW_CPU_MIGRATIONS) || is_software(encoding, kCgroupSwitches);
}

bool is_time(const Event& event) {
  return !event.terms.empty() && is_clock(event.terms[0].encoding);
}

std::vector<int> processors_for(const Encoding& encoding) {
  if (encoding.type < PERF_TYPE_MAX) return {};
  static const std::map<uint32_t, std::vector<int>> by_type = find_machine_wide_sources();
  const auto found = by_type.find(encoding.type);
  return found == by_type.end() ? std::vector<int>() : found->second;
}

Fd open_thread_counter(const Encoding& encoding, uint32_t tid) {
  perf_event_attr event = counting_attributes(encoding);
  event.exclude_user = !encoding.in_user;
  event.exclude_kernel = !encoding.in_kernel;
  event.exclude_hv = 1;
  event.inherit = 1;
  event.disabled = tid == 0;
  event.enable_on_exec = tid == 0;
  return open_counter(event, tid, -1);
}

Fd open_machine_counter(const Encoding& encoding, int processor) {
  return open_counter(counting_attributes(encoding), -1, processor);
}

// The kernel can steer a hardware event's period towards a frequency. Faults come in bursts, which that would
// follow too late, so theirs is a fixed prime.
ring::EventSpec sampling_spec(const Encoding& encoding, uint64_t period) {
  constexpr uint64_t kFaultsPerSample = 31;
  constexpr uint64_t kHardwareRateHz = 500;
  ring::EventSpec spec{encoding.config, encoding.config1, encoding.config2, period, encoding.type};
  if (period != 0) return spec;
  if (encoding.type != PERF_TYPE_SOFTWARE) {
    spec.period = kHardwareRateHz;
    spec.flags = ring::EventSpec::kPeriodIsFrequency;
  } else if (is_clock(encoding)) {
    spec.period = kMillisecond;
  } else {
    const bool is_common = is_software(encoding, PERF_COUNT_SW_PAGE_FAULTS) ||
                           is_software(encoding, PERF_COUNT_SW_PAGE_FAULTS_MIN);
    spec.period = is_common ? kFaultsPerSample : 1;
  }
  return spec;
}

uint64_t shortest_period(const Event& event) {
  if (is_time(event)) return 100 * kMicrosecond;
  return event.terms.at(0).encoding.type == PERF_TYPE_SOFTWARE ? 1 : 1000;
}

Obstacle obstacle_to_counting(const Event& event) {
  if (event.terms.empty()) return {event.flaw, kChooseAnother};
  static const PerfSupport perf = probe_perf();  // which survives a filter that kills for the call
  if (perf.mode == ring::PerfMode::kNone) return {perf.obstacle, perf.remedy};
  for (const EventTerm& term : event.terms) {
    const std::vector<int> processors = processors_for(term.encoding);
    if (processors.empty() ? open_thread_counter(term.encoding, 0)
                           : open_machine_counter(term.encoding, processors[0]))
      continue;
    return explain(term.encoding, !processors.empty(), errno);
  }
  return {};
}

std::string obstacle_to_sampling(const Event& event) {
  for (const EventTerm& term : event.terms) {
    if (!processors_for(term.encoding).empty()) return "it belongs to the machine, and not to a thread";
    if (happens_only_in_kernel(term.encoding)) return "it happens only in the kernel";
    if (term.factor < 0) return "it is a difference of events";
    const long fd = open_sampled_event(0, sampling_spec(term.encoding, event.period), 0);
    if (fd < 0)
      return fmt::format("the kernel will not interrupt on it ({})", std::strerror(static_cast<int>(-fd)));
    close(static_cast<int>(fd));
  }
  return "";
}

}  // namespace wavelens::record
