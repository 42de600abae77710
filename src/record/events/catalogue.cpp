#include "record/events/catalogue.hpp"

#include <linux/perf_event.h>
#include <strings.h>

#include "record/events/perf_event.hpp"

namespace wavelens::record {
namespace {

struct GenericEvent {
  const char* name;
  uint32_t type;
  uint64_t config;
  const char* description;
};

constexpr uint32_t kSoftware = PERF_TYPE_SOFTWARE;
constexpr uint32_t kHardware = PERF_TYPE_HARDWARE;

constexpr GenericEvent kGenericEvents[] = {
    {"page-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS, "Page faults of either kind"},
    {"minor-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN, "Page faults that needed no disk"},
    {"major-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "Page faults that waited for a disk"},
    {"alignment-faults", kSoftware, PERF_COUNT_SW_ALIGNMENT_FAULTS,
     "Unaligned accesses that the kernel mended"},
    {"emulation-faults", kSoftware, PERF_COUNT_SW_EMULATION_FAULTS, "Instructions that the kernel emulated"},
    {"context-switches", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES, "Times that a thread left its processor"},
    {"cpu-migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS, "Moves of a thread to another processor"},
    {"task-clock", kSoftware, PERF_COUNT_SW_TASK_CLOCK, "Time on a processor, by the thread's clock"},
    {"cpu-clock", kSoftware, PERF_COUNT_SW_CPU_CLOCK, "Time on a processor, by the processor's clock"},
    {"cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES, "Processor cycles"},
    {"ref-cycles", kHardware, PERF_COUNT_HW_REF_CPU_CYCLES, "Cycles at the nominal frequency"},
    {"instructions", kHardware, PERF_COUNT_HW_INSTRUCTIONS, "Instructions that were completed"},
    {"branches", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "Branches that were completed"},
    {"branch-misses", kHardware, PERF_COUNT_HW_BRANCH_MISSES, "Branches that were predicted wrongly"},
    {"cache-references", kHardware, PERF_COUNT_HW_CACHE_REFERENCES,
     "Accesses to a cache, mostly the last level"},
    {"cache-misses", kHardware, PERF_COUNT_HW_CACHE_MISSES, "Misses in that cache"},
    {"stalled-cycles-frontend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
     "Cycles with no instruction to issue"},
    {"stalled-cycles-backend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
     "Cycles in which issued work could not go on"},
};

// Counting such an event in user mode would always give 0.
Event in_proper_mode(Event event) {
  for (EventTerm& term : event.terms) {
    if (happens_only_in_kernel(term.encoding)) term.encoding.in_kernel = true;
  }
  return event;
}

Event event_of(const GenericEvent& generic) {
  return {generic.name, "kernel", generic.description, {{{generic.type, generic.config}}}};
}

std::optional<Event> find_in_any_source(const std::string& name) {
  for (const GenericEvent& generic : kGenericEvents) {
    if (strcasecmp(generic.name, name.c_str()) == 0) return event_of(generic);
  }
  std::optional<Event> event = pfm::find(name);
  return event ? event : papi::find(name);
}

}  // namespace

std::optional<Event> find_event(const std::string& name) {
  std::optional<Event> event = find_in_any_source(name);
  if (!event) return std::nullopt;
  event->name = name;
  return in_proper_mode(*event);
}

std::vector<Event> known_events() {
  std::vector<Event> events;
  for (const GenericEvent& generic : kGenericEvents) events.push_back(in_proper_mode(event_of(generic)));
  for (Event& event : pfm::all()) events.push_back(in_proper_mode(std::move(event)));
  for (Event& event : papi::all()) events.push_back(in_proper_mode(std::move(event)));
  return events;
}

std::vector<Obstacle> missing_event_libraries() {
  std::vector<Obstacle> obstacles = {pfm::obstacle(), papi::obstacle()};
  std::erase_if(obstacles, [](const Obstacle& obstacle) { return !obstacle; });
  return obstacles;
}

}  // namespace wavelens::record
