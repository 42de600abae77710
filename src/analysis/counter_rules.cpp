#include "analysis/counter_rules.hpp"

#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {

// A counter's name ends in its unit, then "_total" if it is one, then any device after a colon. What a
// program sets is a level, whatever its name.
Course course_of(model::TrackKind kind, std::string_view name) {
  if (kind == model::TrackKind::kCommand) return Course::kTotal;
  if (kind == model::TrackKind::kProcess && !format::counter::is_process_reading(name)) return Course::kLevel;
  name = name.substr(0, name.find(':'));
  return name.ends_with("_total")        ? Course::kTotal
         : name.ends_with("cpu_percent") ? Course::kRate
                                         : Course::kLevel;
}

std::string counter_unit(const model::Run& run, model::TrackId track, std::string_view name) {
  const model::TrackKind kind = run.tracks[track].kind;
  if (kind == model::TrackKind::kCommand)
    return std::string(run.fact(std::string(format::fact::kEventUnit).append(name)));
  const bool is_total = course_of(kind, name) == Course::kTotal;
  name = name.substr(0, name.find(':'));
  constexpr std::pair<std::string_view, std::string_view> kUnits[] = {
      {"_bytes", "bytes"}, {"_bytes_total", "bytes"}, {"_bytes_per_second", "bytes/s"}, {"_percent", "%"},
      {"_hz", "Hz"},       {"_watts", "W"},           {"_joules_total", "J"},           {"_celsius", "°C"}};
  for (const auto& [ending, unit] : kUnits) {
    if (name.ends_with(ending)) return std::string(unit);
  }
  return is_total ? "count" : "";
}

}  // namespace wavelens::analysis
