#include "analysis/coverage.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {

namespace fact = format::fact;

Coverage::Coverage(const model::Run& run)
    : region(printable(run.fact(fact::kOnlyRegion))),
      wall_ns(run.number_fact(fact::kWallNs).value_or(run.last_event_ns)) {
  const std::optional<int64_t> window = run.number_fact(fact::kWindowNs);
  const bool has_events =
      !run.stacks.empty() || run.span_categories.size() > (run.has_spans(format::category::kPause) ? 1U : 0U);
  const bool has_resumed_itself = window == 0 && has_events;
  is_chosen_by_program = !region.empty() || has_resumed_itself || !run.fact(fact::kPausedItself).empty() ||
                         (!window && !run.fact(fact::kHasGaps).empty());
  if (window && !has_resumed_itself && *window < wall_ns - wall_ns / 50) window_ns = window;
  is_nothing = window_ns == 0 || (!region.empty() && !has_events);
}

std::string Coverage::extent() const {
  std::string text;
  if (window_ns)
    text = (window_ns == 0 ? "none" : human_duration(*window_ns)) + " of " + human_duration(wall_ns);
  if (!is_chosen_by_program) return text;
  return text + (text.empty() ? "only " : ", and only ") +
         (region.empty() ? "while the program had the recording on" : "inside the region '" + region + "'");
}

std::string Coverage::explanation() const {
  if (window_ns == 0) return "Nothing was recorded.";  // a loss gives the cause and the remedy
  if (is_nothing) {
    return fmt::format(
        "Nothing was recorded: the program never entered a region named '{}'{}. Record without --region, "
        "and --view regions lists the names.",
        region, window_ns ? " while the recording was started" : "");
  }
  return extent().empty() ? "" : "Part of the run was recorded: " + extent() + ".";
}

}  // namespace wavelens::analysis
