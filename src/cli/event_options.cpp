#include "cli/event_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/hints.hpp"
#include "record/events/catalogue.hpp"
#include "record/events/perf_event.hpp"

namespace wavelens::cli {
namespace {

using record::Event;

// libpfm4's names are mostly typed without the processor's in front.
std::string hint_for(const std::string& name) {
  std::vector<std::string> names;
  for (const Event& event : record::known_events()) {
    const size_t prefix_end = event.name.find("::");
    const bool is_bare = prefix_end != std::string::npos && name.find("::") == std::string::npos;
    if (!event.terms.empty() || event.source == "PAPI")
      names.push_back(is_bare ? event.name.substr(prefix_end + 2) : event.name);
  }
  std::erase(names, name);
  return did_you_mean(name, names);
}

Event available_event(const std::string& name, const std::string& spelling) {
  const std::optional<Event> event = record::find_event(name);
  if (!event) {
    std::string remedy = hint_for(name) + "'wavelens list' shows those of this machine.";
    for (const record::Obstacle& missing : record::missing_event_libraries())
      remedy += fmt::format(" Note that {}.", missing.cause);
    throw UsageError(fmt::format("{}: there is no event '{}'", spelling, name), remedy);
  }
  if (event->is_misspelt) {
    throw UsageError(fmt::format("{} cannot be '{}': {}", spelling, name, event->flaw),
                     hint_for(name) + "'wavelens list NAME' shows an event's variants.");
  }
  if (const record::Obstacle obstacle = record::obstacle_to_counting(*event))
    throw Error(fmt::format("the event {} is not available: {}", name, obstacle.cause), obstacle.remedy);
  return *event;
}

uint64_t period_from(std::string_view text, const Event& event) {
  constexpr uint64_t kLongestPeriod = uint64_t{1} << 48;
  uint64_t period = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), period);
  const uint64_t shortest = record::shortest_period(event);
  if (error == std::errc() && stop == text.data() + text.size() && period >= shortest &&
      period <= kLongestPeriod)
    return period;
  throw UsageError(fmt::format("the period of {} cannot be '{}'", event.name, text),
                   fmt::format("After the @, give the number of {} between two samples, at least {}.",
                               record::is_time(event) ? "nanoseconds" : "events", shortest));
}

Event chosen_event(std::string_view typed, const std::string& option, const Arguments& arguments) {
  const size_t at = typed.find('@');
  Event event = available_event(std::string(typed.substr(0, at)), arguments.spelling(option));
  if (option == "count") {
    if (at == std::string_view::npos) return event;
    throw UsageError(arguments.spelling(option) + " takes no period",
                     "Leave it out, or sample with --event.");
  }
  if (at != std::string_view::npos) event.period = period_from(typed.substr(at + 1), event);
  event.unsampled = arguments.has("pid") ? "the process was not started under wavelens"
                                         : record::obstacle_to_sampling(event);
  event.is_sampled = event.unsampled.empty();
  return event;
}

void check_together(const std::vector<Event>& events) {
  size_t sampled = 0;
  for (const Event& event : events) {
    sampled += event.is_sampled ? event.terms.size() : 0;
    if (std::count_if(events.begin(), events.end(),
                      [&](const Event& other) { return other.name == event.name; }) > 1)
      throw UsageError(fmt::format("the event {} was given more than once", event.name),
                       "Give it once: --event counts it too.");
  }
  if (sampled <= ring::kMostSampledEvents) return;
  throw UsageError(fmt::format("{} perf events would have to be sampled, and at most {} can be", sampled,
                               ring::kMostSampledEvents),
                   "Give some of them to --count instead.");
}

}  // namespace

std::vector<Event> events_from(const Arguments& arguments) {
  std::vector<Event> events;
  for (const char* option : {"event", "count"}) {
    for (std::string list : arguments.values(option)) {
      std::erase(list, ' ');
      for (const std::string_view typed : split(list, ','))
        events.push_back(chosen_event(typed, option, arguments));
    }
  }
  check_together(events);
  return events;
}

}  // namespace wavelens::cli
