#include "analysis/explain/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "analysis/explain/rules/rules.hpp"
#include "base/text.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis::explain {
namespace {

using Rule = void (*)(Inquiry&);

// These would blame the program for kernels that our own measuring kept apart.
constexpr Rule kRulesOfOverlap[] = {find_launch_bound, find_needless_syncs, find_no_overlap};

// Hot spots come last, since they give way to the others.
constexpr Rule kRules[] = {
    find_data_loader,       find_gpu_starvation,  find_launch_bound,   find_needless_syncs,
    find_bad_copies,        find_no_overlap,      find_low_occupancy,  find_memory_bound,
    find_gpu_throttling,    find_stragglers,      find_tiny_messages,  find_hidden_costs,
    find_idle_teams,        find_lock_contention, find_gil_contention, find_workers_by_turns,
    find_processor_lack,    find_allocator_churn, find_slow_io,        find_blocking,
    find_atomic_contention, find_kernel_hot_spot, find_hot_spots};

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/._-").find(static_cast<char>(byte)) != text.npos;
    encoded += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

size_t events_in(const std::vector<std::pair<model::TimeRange, size_t>>& segments, model::TimeRange time) {
  size_t count = 0;
  for (const auto& [times, events] : segments) count += times.overlaps(time) ? events : 0;
  return count;
}

}  // namespace

std::string Finding::link() const {
  if (view == "source" && !file.empty() && line != 0)
    return fmt::format("#view=source&file={}&line={}", url_encoded(file), line);
  return view == "source" || view == "timeline" ? "#view=timeline&critical=1" : fmt::format("#view={}", view);
}

bool has_course(const model::Run& run) {
  const auto has_times = [&](std::string_view name) {
    const std::optional<model::MetricId> id = run.find_metric(name);
    return id && !run.metrics[*id].lacks_times;
  };
  return !run.gpu_frames.empty() || has_times(format::kCpuTime) || has_times(format::metric::kWaitTime) ||
         has_times(format::metric::kWallTime) || has_times(format::metric::kTraceTime);
}

model::TimeRange excerpt_of(const model::Run& run, model::TimeRange time, size_t most_events) {
  std::vector<std::pair<model::TimeRange, size_t>> segments;
  for (const model::SegmentInfo& info : run.segments.infos())
    segments.emplace_back(info.times, events_to_read(run, info));
  if (events_in(segments, time) <= most_events) return time;
  const int64_t start = std::max<int64_t>(time.low, 0);
  const int64_t end = bounded_time(std::min(time.high, run.last_event_ns));
  const int64_t middle = start + (end - start) / 2;
  // Whole segments are read, so there is a least that any stretch costs.
  const size_t least = events_in(segments, {middle, middle});
  if ((least / 4 > most_events && most_events < kMostEvents) || end <= start) return {};
  int64_t reach = (end - start) / 2;
  while (events_in(segments, {middle - reach, middle + reach}) > std::max(most_events, least + least / 2))
    reach = reach / 4 * 3;
  return {middle - reach, middle + reach};
}

Explanation explain(const model::Run& run, model::TimeRange time, size_t most_events) {
  Explanation result;
  if (!has_course(run)) {
    result.notes.emplace_back(
        "There is nothing to replay: the run has no samples or GPU work with times. A profile of totals "
        "says where time went, but not what waited for what.");
    return result;
  }
  if (const int64_t end = run.end_ns(); time.low > end) {
    result.notes.push_back(fmt::format("The run ends at {}. Choose an earlier --from.", human_duration(end)));
    return result;
  }
  const model::TimeRange part = excerpt_of(run, time, most_events);
  result.is_excerpt = part != time;
  if (result.is_excerpt) result.notes.emplace_back(kExcerptNote);
  if (part.empty()) return result;
  const Study study(run, part);
  result.extent = study.extent;
  Inquiry inquiry(study, result);
  result.counted_ns = std::llround(inquiry.length);
  if (!inquiry.is_long_enough()) {
    result.notes.emplace_back(
        "That is too short to judge. Give the program more work, or choose a longer time.");
    return result;
  }
  for (const Rule rule : kRules) {
    if (!study.events.is_serialised || std::ranges::count(kRulesOfOverlap, rule) == 0) rule(inquiry);
  }
  for (Finding& finding : result.findings) finding.stack = study.places.up_to_gpu_call(finding.stack);
  std::ranges::stable_sort(result.findings, std::greater(), &Finding::saving);
  ask_for_fewer_samples(inquiry);
  return result;
}

}  // namespace wavelens::analysis::explain
