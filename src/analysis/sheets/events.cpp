#include <fmt/core.h>

#include <cmath>

#include "analysis/formula.hpp"
#include "analysis/report.hpp"
#include "analysis/sheets/sums.hpp"
#include "base/error.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

namespace fact = format::fact;
using Kind = SheetColumn::Kind;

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
std::map<std::string_view, int64_t> counted_totals(const Selection& selection) {
  const model::Run& run = selection.run();
  std::map<std::string_view, double> firsts;
  std::map<std::string_view, int64_t> totals;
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

SheetField derived_field(const model::Run& run, const std::string& text,
                         const std::map<std::string_view, int64_t>& counted) {
  const Formula formula(text);
  std::vector<double> operands;
  for (const std::string& name : formula.operands()) {
    if (run.fact(std::string(fact::kEventScope) + name).empty())
      throw Error(fmt::format("the recording has no event '{}'", name),
                  "Leave out --metric to see which it has.");
    const auto found = counted.find(name);
    operands.push_back(found == counted.end() ? NAN : static_cast<double>(found->second));
  }
  return {"derived", text, Datum::real(formula.value(operands), "")};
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
  for (const std::string& event : event_names(run)) {
    const auto about = [&](std::string_view key) { return run.fact(std::string(key) + event); };
    const std::string_view unit = about(fact::kEventUnit);
    const std::optional<int64_t> running = run.number_fact(std::string(fact::kEventRunning) + event);
    const auto count = counted.find(event);
    const bool is_sampled = !about(fact::kEventPeriod).empty();
    const Datum sampled = is_sampled ? Datum(add_functions(selection, event, unit, sheet), unit) : Datum();
    sheet.lists[0].rows.push_back({{event,
                                    unit,
                                    count == counted.end() ? Datum() : Datum(count->second, unit),
                                    about(fact::kEventScope),
                                    {running, "%"},
                                    sampled,
                                    about(fact::kEventPeriod)},
                                   1});
    if (running.value_or(100) < 100)
      sheet.note =
          "An event that was running for under 100% of the time shared its counter, and is scaled up.";
  }
  if (request.metric != format::kCpuTime) sheet.fields.push_back(derived_field(run, request.metric, counted));
  sheet.heading = "Events";
  if (!has_events(run))
    sheet.note = "No events were recorded. Record with --event or --count; 'wavelens list' has the names.";
  return sheet;
}

}  // namespace

const SheetView kEventsSheet{has_events, events_sheet};

}  // namespace wavelens::analysis
