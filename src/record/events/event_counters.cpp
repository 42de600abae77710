#include "record/events/event_counters.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "format/mode_facts.hpp"
#include "record/events/perf_event.hpp"
#include "record/proc.hpp"

namespace wavelens::record {
namespace {

std::vector<uint32_t> numbered_entries(const std::string& directory) {
  std::vector<uint32_t> numbers;
  for (const std::string& name : list_directory(directory)) {
    if (const auto number = static_cast<uint32_t>(std::strtoul(name.c_str(), nullptr, 10)))
      numbers.push_back(number);
  }
  return numbers;
}

// Of a process and its descendants, which may include us.
std::vector<uint32_t> threads_below(uint32_t root) {
  std::map<uint32_t, std::vector<uint32_t>> children;
  for (const uint32_t pid : numbered_entries("/proc")) {
    const std::optional<ProcessStatus> status = process_status(pid);
    if (status && pid != static_cast<uint32_t>(getpid())) children[status->parent_pid].push_back(pid);
  }
  std::vector<uint32_t> threads;
  for (std::vector<uint32_t> waiting = {root}; !waiting.empty();) {
    const uint32_t pid = waiting.back();
    waiting.pop_back();
    for (const uint32_t child : std::exchange(children[pid], {})) waiting.push_back(child);
    for (const uint32_t tid : numbered_entries(fmt::format("/proc/{}/task", pid))) threads.push_back(tid);
  }
  return threads;
}

std::string_view scope_of(const Event& event) {
  const Encoding& encoding = event.terms.at(0).encoding;
  if (!processors_for(encoding).empty()) return "machine";
  if (happens_only_in_kernel(encoding)) return "kernel";
  return encoding.in_kernel || is_time(event) ? "user and kernel" : "user";
}

}  // namespace

EventCounters::EventCounters(const std::vector<Event>& events, uint32_t pid) {
  const std::vector<uint32_t> threads =
      pid == 0 || events.empty() ? std::vector<uint32_t>{0} : threads_below(pid);
  for (const Event& event : events) {
    counted_.push_back({&event});
    for (const EventTerm& term : event.terms) open_term(counted_.back(), term, threads);
  }
}

void EventCounters::open_term(Counted& counted, const EventTerm& term, const std::vector<uint32_t>& threads) {
  const auto add = [&](Fd fd) {
    const int error = errno;
    if (fd) return counted.counters.push_back({std::move(fd), term.factor});
    if (error == ESRCH) return;  // the thread has just ended
    const std::string action = "cannot count " + counted.event->name;
    if (error != EACCES && error != EPERM) throw system_error(action, error);
    throw Error(action + " in a process of another user, or one that is not dumpable",
                "Run wavelens as that user, or with CAP_PERFMON.");
  };
  const std::vector<int> processors = processors_for(term.encoding);
  for (const int processor : processors) add(open_machine_counter(term.encoding, processor));
  if (!processors.empty()) return;
  for (const uint32_t tid : threads) add(open_thread_counter(term.encoding, tid));
}

Readings EventCounters::read() {
  Readings readings;
  for (Counted& counted : counted_) {
    bool has_run = false;
    bool has_wanted_to = false;
    for (Counter& counter : counted.counters) {
      ring::EventCount now;
      if (::read(counter.fd.get(), &now, sizeof now) == sizeof now) {
        counter.enabled_ns = now.enabled_ns;
        counted.total +=
            static_cast<double>(counter.factor) * static_cast<double>(counter.last.advance_to(now));
      }
      has_run = has_run || counter.last.running_ns != 0;
      has_wanted_to = has_wanted_to || counter.enabled_ns != 0;
    }
    if (has_run || !has_wanted_to)
      readings.push_back({counted.event->name, Reading::Kind::kTotal, counted.total});
  }
  return readings;
}

std::vector<format::Fact> EventCounters::starting_facts() const {
  std::vector<format::Fact> facts;
  for (const Counted& counted : counted_) {
    const Event& event = *counted.event;
    facts.push_back({std::string(format::fact::kEventScope) + event.name, std::string(scope_of(event))});
    facts.push_back({std::string(format::fact::kEventUnit) + event.name, is_time(event) ? "ns" : "count"});
    if (!event.is_sampled) continue;
    const ring::EventSpec spec = sampling_spec(event.terms[0].encoding, event.period);
    const bool is_frequency = (spec.flags & ring::EventSpec::kPeriodIsFrequency) != 0;
    facts.push_back({std::string(format::fact::kEventPeriod) + event.name,
                     is_frequency ? fmt::format("{} Hz", spec.period) : std::to_string(spec.period)});
  }
  return facts;
}

std::vector<format::Fact> EventCounters::ending_facts() const {
  std::vector<format::Fact> facts;
  for (const Counted& counted : counted_) {
    double enabled_ns = 0;
    double running_ns = 0;
    for (const Counter& counter : counted.counters) {
      enabled_ns += static_cast<double>(counter.enabled_ns);
      running_ns += static_cast<double>(counter.last.running_ns);
    }
    if (enabled_ns == 0) continue;
    facts.push_back({std::string(format::fact::kEventRunning) + counted.event->name,
                     std::to_string(std::lround(100 * running_ns / enabled_ns))});
  }
  return facts;
}

std::vector<format::Loss> EventCounters::losses() const {
  std::vector<format::Loss> losses;
  for (const Counted& counted : counted_) {
    const Event& event = *counted.event;
    if (event.unsampled.empty()) continue;
    losses.push_back(
        {"events", fmt::format("{} was counted but not sampled, because {}", event.name, event.unsampled),
         "'wavelens report --view events' has its total. To ask for no more than that, use --count.", 1});
  }
  return losses;
}

}  // namespace wavelens::record
