#include <fmt/core.h>

#include <cmath>

#include "analysis/coverage.hpp"
#include "analysis/formula.hpp"
#include "analysis/nearest.hpp"
#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

namespace fact = format::fact;
using Kind = SheetColumn::Kind;
using Totals = std::map<std::string_view, int64_t>;

std::vector<std::string> event_names(const model::Run& run) {
  std::vector<std::string> names;
  for (const auto& [key, value] : run.facts) {
    if (key.starts_with(fact::kEventScope)) names.push_back(key.substr(fact::kEventScope.size()));
  }
  return names;
}

bool has_events(const model::Run& run) {
  return !event_names(run).empty();
}

// Empty under a filter for processes, threads or names, which the counts cannot be divided by.
Totals counted_totals(const Selection& selection) {
  const model::Run& run = selection.run();
  std::map<std::string_view, double> firsts;
  Totals totals;
  if (!selection.filter().names.empty()) return totals;
  selection.for_each_counter([&](const model::Counter& counter) {
    if (run.tracks[counter.track].kind != model::TrackKind::kCommand) return;
    const std::string_view name = run.strings[counter.name];
    totals[name] = std::llround(counter.value - firsts.try_emplace(name, counter.value).first->second);
  });
  return totals;
}

// Returns the event's sampled total.
int64_t add_functions(const Selection& selection, const std::string& event, std::string_view unit,
                      Sheet& sheet) {
  constexpr int64_t kWhole = 1'000'000'000;  // each event weighs the same, however often it happens
  const model::Run& run = selection.run();
  std::map<std::pair<std::string_view, std::string_view>, Sums> by_function;
  for (const auto& [path, sums] : sums_by_path(selection, {event}, *sheet.paths)) {
    const model::FrameId leaf = sheet.paths->leaf(path);
    by_function[{run.function_of(leaf), run.module_of(leaf)}].add(sums);
  }
  const int64_t total = total_of(by_function)[0];
  for (const auto& [function, sums] : by_function) {
    sheet.lists[1].rows.push_back(
        {{event, {sums[0], unit}, Datum::share(sums[0], total), function.first, function.second},
         std::llround(percent(sums[0], total) * kWhole / 100)});
  }
  return total;
}

std::string mismatch_note(const Coverage& coverage) {
  if (coverage.region.empty())
    return "The program paused or resumed the recording itself, which counting does not follow: Counted is "
           "not of the part that was recorded. Only Sampled is.";
  return fmt::format(
      "Counted includes all that happened outside the region '{}'. Only Sampled is of the region alone.",
      coverage.region);
}

void add_derived(const model::Run& run, const std::string& text, const Totals& totals, bool are_sampled,
                 Sheet& sheet) {
  const Formula formula(text);
  if (are_sampled) sheet.add_note("The formula uses the sampled totals.");
  std::vector<double> operands;
  bool has_all = true;
  for (const std::string& name : formula.operands()) {
    if (run.fact(std::string(fact::kEventScope) + name).empty())
      throw Error(fmt::format("the recording has no event '{}'", name),
                  did_you_mean(name, event_names(run)) + "Leave out --metric to see which it has.");
    const auto found = totals.find(name);
    operands.push_back(found == totals.end() ? NAN : static_cast<double>(found->second));
    if (found != totals.end()) continue;
    has_all = false;
    sheet.add_note(fmt::format("The formula has no value, as {} was not {}.", printable(name),
                               are_sampled ? "sampled" : "counted"));
  }
  const std::optional<double> value = formula.value(operands);
  if (has_all && !value) sheet.add_note("The formula has no value, as it divides by zero.");
  sheet.fields = {{"derived", text, Datum::real(value, "")},
                  {"derived_from", "", std::string(are_sampled ? "sampled" : "counted")}};
}

Sheet events_sheet(const Selection& selection, const ReportRequest& request) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  sheet.lists = {{"rows",
                  "Totals",
                  {{"event", "Event", Kind::kText},
                   {"unit"},
                   {"counted", "Counted"},
                   {"scope", "In", Kind::kText, 2},
                   {"running_percent", "Running", Kind::kNumber, 4},
                   {"sampled", "Sampled", Kind::kNumber, 1},
                   {"period", "Period", Kind::kNumber, 3}}},
                 {"functions",
                  "Where the samples fell",
                  {{"event", "Event", Kind::kText},
                   {"exclusive", "Exclusive"},
                   {"percent", "%", Kind::kNumber, 1},
                   {"function", "Function", Kind::kFunction},
                   {"module", "Module", Kind::kText, 2}}}};
  const std::map<std::string_view, int64_t> counted = counted_totals(selection);
  Totals sampled;
  const std::vector<std::string> events = event_names(run);
  for (const std::string& event : events) {
    const auto about = [&](std::string_view key) { return run.fact(std::string(key) + event); };
    const std::string_view unit = about(fact::kEventUnit);
    const std::optional<int64_t> running = run.number_fact(std::string(fact::kEventRunning) + event);
    const auto count = counted.find(event);
    const bool is_sampled = !about(fact::kEventPeriod).empty();
    if (is_sampled) sampled[event] = add_functions(selection, event, unit, sheet);
    sheet.lists[0].rows.push_back({{event,
                                    unit,
                                    count == counted.end() ? Datum() : Datum(count->second, unit),
                                    about(fact::kEventScope),
                                    {running, "%"},
                                    is_sampled ? Datum(sampled[event], unit) : Datum(),
                                    about(fact::kEventPeriod)},
                                   1});
    if (running.value_or(100) < 100)
      sheet.note =
          "An event that was running for under 100% of the time shared its counter, and is scaled up.";
  }
  const Coverage coverage(run);
  const Filter& filter = selection.filter();
  const bool uses_samples =
      coverage.is_chosen_by_program || !filter.names.empty() || !filter.keeps_all_tracks();
  if (coverage.is_chosen_by_program) sheet.add_note(mismatch_note(coverage));
  if (request.metric != default_metric(run))
    add_derived(run, request.metric, uses_samples ? sampled : counted, uses_samples, sheet);
  sheet.heading = "Events";
  if (!has_events(run))
    sheet.note = "No events were recorded. Record with --event or --count; 'wavelens list' has the names.";
  return sheet;
}

}  // namespace

const SheetView kEventsSheet{has_events, events_sheet};

}  // namespace wavelens::analysis
