// Totals by call path: what the call-tree views and exports start from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

// The time of kernels, copies and memsets. It comes from spans and not from samples.
constexpr std::string_view kGpuTime = "gpu_time";
// The time for which a thread kept a device idle, on the path that it was on then: see gpu/device_time.hpp.
constexpr std::string_view kGpuIdleTime = "gpu_idle_time";
// The time for which a rank waited for another to send, receive or enter a collective: on its own path, and
// on the path of the call that came late.
constexpr std::string_view kPeerWaitTime = "peer_wait_time";
constexpr std::string_view kPeerBlameTime = "peer_blame_time";

struct Metric {
  std::string name;
  std::string unit;
  std::optional<model::MetricId>
      sampled;  // empty for GPU time, and where a metric was measured but has no samples

  bool is_gpu_time() const { return !sampled && name == kGpuTime; }
  bool is_gpu_idle_time() const { return !sampled && name == kGpuIdleTime; }
  bool is_peer_time() const { return !sampled && (name == kPeerWaitTime || name == kPeerBlameTime); }
};

// What is shown unless another is asked for: CPU time, or the nearest thing that an imported run has.
std::string default_metric(const model::Run& run);

// Those that have call paths in this run, the default first.
std::vector<std::string> metric_names(const model::Run& run);

// Throws Error, with the choices, if the run has no such metric. Every run has its default.
Metric find_metric(const model::Run& run, std::string_view name);

// Whether some thread could not measure it, so that its total may be too low.
bool is_measured_in_part(const model::Run& run, std::string_view metric);

// Throws Error if a part of the run's time is selected, and the metric has only totals.
void check_has_times(const Selection& selection, const Metric& metric);

struct Weight {
  model::StackId stack = 0;
  model::FrameId leaf = 0;  // one more frame below the stack, if not 0: the GPU work that it launched
  int64_t value = 0;
};

struct Profile {
  std::vector<Weight> weights;
  int64_t total = 0;
  int64_t events = 0;  // the samples or spans behind it
};

// A stack may have several rows.
std::vector<model::StackTotal> stack_totals(const Selection& selection, model::MetricId metric);

Profile make_profile(const Selection& selection, const Metric& metric);

// The same event by event, with the track and time of each.
void for_each_weight(const Selection& selection, const Metric& metric,
                     const std::function<void(model::TrackId, int64_t ts, const Weight&)>& visit);

struct SpanStatistics {
  int64_t count = 0;
  int64_t total = 0;
  model::TimeRange durations;
  int64_t bytes = -1;  // -1 if no span has any

  double squares = 0;  // of the durations' distances from their mean
  // Summed over the spans that have one, each times its duration.
  double occupancy = 0;
  double time_with_occupancy = 0;

  void add(const SpanStatistics& other);
  void add(const model::Span& span) { add({1, span.duration, {span.duration, span.duration}, span.bytes}); }
  std::optional<double> deviation() const;  // that of a sample, so it takes two
  std::optional<double> occupancy_percent() const;
  int64_t mean() const { return count == 0 ? 0 : total / count; }
};

// All the GPU work of one name that one stack launched.
struct GpuWork {
  model::StringId category = 0;
  model::FrameId frame = 0;
  model::StackId stack = 0;
  SpanStatistics statistics;
};

// `also` sees each span, which saves reading them again.
std::vector<GpuWork> gpu_work(const Selection& selection, const SpanVisitor& also = {});

// One weight for each entry, in the same order.
Profile make_profile(const std::vector<GpuWork>& work);

// Of 100, to two decimals; 0 if the whole is.
double percent(int64_t part, int64_t whole);

}  // namespace wavelens::analysis
