#include "analysis/diff/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/coverage.hpp"
#include "analysis/diff/digest.hpp"
#include "analysis/gpu/projection.hpp"
#include "analysis/nearest.hpp"
#include "analysis/render/wording.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/patch/function_list.hpp"
#include "format/directory.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis::diff {
namespace {

bool is_wall_time(const GateSubject& subject) {
  return subject.metric.empty() || subject.metric == format::metric::kWallTime;
}

[[noreturn]] void refuse_absent(std::string_view kind, const std::string& name,
                                const std::set<std::string>& known, std::string_view view) {
  throw Error(fmt::format("there is no {} '{}'", kind, name),
              fmt::format("{}'wavelens report --view {}' lists them.",
                          did_you_mean(name, {known.begin(), known.end()}), view));
}

GateReading read_run(const Selection& selection, const GateSubject& subject) {
  const model::Run& run = selection.run();
  if (!is_wall_time(subject)) {
    const Metric metric = find_metric(run, subject.metric);
    return {static_cast<double>(make_profile(selection, metric).total), metric.unit};
  }
  return {static_cast<double>(Coverage(run).wall_ns), "ns"};
}

// Those of that name, with any parameters and template arguments.
GateReading read_kernel(const Selection& selection, const GateSubject& subject) {
  const model::Run& run = selection.run();
  std::set<std::string> names;
  std::set<model::StringId> chosen;
  for (const auto& [id, frame] : run.gpu_frames) {
    const std::string name(run.strings[id]);
    if (*names.insert(binary::bare_name(name)).first == subject.kernel || name == subject.kernel)
      chosen.insert(id);
  }
  if (chosen.empty()) refuse_absent("kernel", subject.kernel, names, "kernels");
  const bool is_timed = is_wall_time(subject) || subject.metric == kGpuTime;
  double sum = 0;
  double count = 0;
  std::set<std::string> counters;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    if (!chosen.contains(span.name)) return;
    sum += is_timed ? static_cast<double>(span.duration) : 0;
    for (const model::SpanValue& value : is_timed ? std::span<const model::SpanValue>() : values.all()) {
      if (*counters.emplace(run.strings[value.name]).first != subject.metric) continue;
      sum += value.number();
      count += 1;
    }
  });
  if (!is_timed && count == 0) refuse_absent("counter", subject.metric, counters, "gpu-counters");
  return is_timed ? GateReading{sum, "ns"} : GateReading{sum / count, ""};
}

GateReading read_region(const Selection& selection, const GateSubject& subject) {
  const model::Run& run = selection.run();
  const auto visits = outermost_visits(selection, subject.region);
  if (visits.empty()) {
    std::set<std::string> names;
    selection.for_each_span(format::category::kRegion, [&](const model::Span& span, const SpanValues&) {
      names.emplace(run.strings[span.name]);
    });
    refuse_absent("region", subject.region, names, "regions");
  }
  const auto sum_over_visits = [&](const auto& value_of) {
    double sum = 0;
    for (const auto& [track, spans] : visits) {
      for (const model::Span& span : spans) sum += static_cast<double>(value_of(span));
    }
    return GateReading{sum, "ns"};
  };
  if (is_wall_time(subject)) return sum_over_visits([](const model::Span& span) { return span.duration; });
  const Metric metric = find_metric(run, subject.metric);
  if (metric.is_gpu_time()) {
    const Projection projection(run);
    return sum_over_visits([&](const model::Span& span) { return projection.of(span).gpu_time; });
  }
  GateReading reading{0, metric.unit};
  for_each_weight(selection, metric, [&](model::TrackId track, int64_t ts, const Weight& weight) {
    const auto own = visits.find(track);
    if (own == visits.end()) return;
    const auto after = std::ranges::upper_bound(own->second, ts, {}, &model::Span::ts);
    if (after != own->second.begin() && ts - after[-1].ts <= after[-1].duration)
      reading.value += static_cast<double>(weight.value);
  });
  return reading;
}

// A reading of 0 means something only where other events pass the filters.
void check_something_is_selected(const Selection& selection) {
  if (selection.filter().keeps_all_tracks_and_times() && selection.filter().names.empty()) return;
  bool has_any = false;
  selection.for_each_sample(std::nullopt, [&](const model::Sample&) { has_any = true; });
  selection.for_each_gpu_work([&](const model::Span&, const SpanValues&) { has_any = true; });
  if (has_any) return;
  throw Error("nothing passes the filters",
              fmt::format("The run ends at {}. Check --from, --to and the other filters.",
                          human_duration(selection.run().end_ns())));
}

}  // namespace

std::string GateSubject::text() const {
  std::string what =
      metric.empty() ? kernel.empty() ? "wall time" : "GPU time" : render::metric_text({metric});
  if (region.empty() && kernel.empty()) return what;
  return fmt::format("{} of the {} '{}'", what, region.empty() ? "kernel" : "region", region + kernel);
}

GateReading read_gate(const Selection& selection, const GateSubject& subject) {
  // A slower program gets less far in the same time.
  if (const Coverage coverage(selection.run());
      coverage.window_ns || coverage.is_nothing || selection.run().number_fact(format::kDiscardedUntilFact)) {
    throw Error("only a stretch of the run was recorded, or none of it",
                "For --fail-above, record the whole run, or choose a part with --region.");
  }
  if (is_measured_in_part(selection.run(), subject.metric)) {
    throw Error(fmt::format("its {} was not measured where it was sampled from outside", subject.text()),
                "For --fail-above, compare cpu_time or the wall time.");
  }
  const auto read = !subject.kernel.empty() ? read_kernel : subject.region.empty() ? read_run : read_region;
  GateReading reading = read(selection, subject);
  if (reading.value == 0) check_something_is_selected(selection);
  if (reading.value == 0 &&
      (is_wall_time(subject) || subject.metric == kGpuTime || subject.metric == format::kCpuTime))
    throw Error("the " + subject.text() + " is not known", "'wavelens report' says what was not measured.");
  return reading;
}

}  // namespace wavelens::analysis::diff
