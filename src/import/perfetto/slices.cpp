#include "import/perfetto/slices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "import/amd/records.hpp"
#include "import/perfetto/schema.hpp"

namespace wavelens::importers::pftrace {
namespace {

using namespace perfetto;
namespace category = format::category;

enum class Role { kCall, kGpuCall, kGpuWork, kSampledFrame, kOther };

struct Meaning {
  Role role = Role::kCall;
  std::string_view category = category::kFunction;
};

Meaning meaning_of(std::string_view theirs) {
  constexpr Meaning kApi{Role::kGpuCall, category::kGpuApi};
  constexpr Meaning kCollective{Role::kGpuCall, category::kCollective};
  constexpr Meaning kRegion{Role::kCall, category::kRegion};
  constexpr std::pair<std::string_view, Meaning> kMeanings[] = {
      {"hip_api", kApi},
      {"hsa_api", kApi},
      {"hip", kApi},
      {"hsa", kApi},
      {"rocdecode_api", kApi},
      {"rocjpeg_api", kApi},
      {"rccl_api", kCollective},
      {"rccl", kCollective},
      {"kernel_dispatch", {Role::kGpuWork}},
      {"memory_copy", {Role::kGpuWork}},
      {"device_hip", {Role::kGpuWork}},
      {"device_hsa", {Role::kGpuWork}},
      {"marker_api", kRegion},
      {"roctx", kRegion},
      {"user", kRegion},
      {"kokkos", kRegion},
      {"mpi", {Role::kCall, "mpi"}},
      {"ompt", {Role::kCall, "openmp"}},
      {"openmp", {Role::kCall, "openmp"}},
      {"sampling", {Role::kSampledFrame}},
      {"timer_sampling", {Role::kSampledFrame}},
      {"overflow_sampling", {Role::kSampledFrame}},
      {"scratch_memory", {Role::kOther, "scratch_memory"}},
      {"page_migration", {Role::kOther, "page_migration"}},
      {"kfd_events", {Role::kOther, "kfd_events"}}};
  constexpr std::string_view kPrefix = "rocm_";
  if (theirs.starts_with(kPrefix)) theirs.remove_prefix(kPrefix.size());
  for (const auto& [name, meaning] : kMeanings) {
    if (name == theirs) return meaning;
  }
  return {};
}

// They repeat what a span says already, or only number the events.
bool is_bookkeeping(std::string_view name) {
  constexpr std::string_view kNames[] = {"begin_ns", "end_ns",   "delta_ns",    "tid",
                                         "corr_id",  "stack_id", "ancestor_id", "operation"};
  return std::ranges::count(kNames, name) != 0;
}

// The links that follow_flows makes up count from 1.
uint64_t link_of_flow(uint64_t flow) {
  return flow | uint64_t{1} << 63;
}

}  // namespace

void Slices::add(uint32_t sequence, const TrackEvent& event) {
  if (event.type == event::kInstant) {
    const Open instant = open(event);
    if (instant.pairing != Pairing::kSampled) trace_.add_span(instant.span, instant.values);
    return;
  }
  const auto entry = open_.try_emplace({sequence, event.track}).first;
  std::vector<Open>& slices = entry->second;
  if (event.type == event::kEnd) {
    close(slices, event);
  } else {
    Open slice = open(event);
    const bool is_by_time = slice.pairing == Pairing::kByTime;
    if (is_by_time) trace_.begin_span(slice.span, slice.values);
    // Inside others, even one that is paired by time needs a place here, or its end would close them.
    if (!is_by_time || !slices.empty()) {
      if (++open_count_ > kMostOpen)
        throw Damage(fmt::format("has more than {} slices open at once", kMostOpen));
      slices.push_back(is_by_time ? Open{Pairing::kByTime} : std::move(slice));
    }
  }
  if (slices.empty()) open_.erase(entry);
}

Slices::Open Slices::open(const TrackEvent& event) {
  Open slice{.span = {.start = event.time, .stack = event.stack}};
  if (is_own_) {
    describe_own(event, slice);
  } else {
    describe_foreign(event, slice);
  }
  return slice;
}

void Slices::close(std::vector<Open>& open, const TrackEvent& end) {
  Open slice{Pairing::kByTime};
  if (!open.empty()) {
    slice = std::move(open.back());
    open.pop_back();
    --open_count_;
  }
  if (slice.pairing == Pairing::kSampled) {
    SampledPath& path = sampled_[end.track];
    if (slice.span.name != 0) path.end = end.time;
    return;
  }
  add_values(end, slice.values);
  if (slice.pairing == Pairing::kByTime) {
    slice.span = {.track = tracks_.place_of(end.track).track, .start = end.time};
    follow_flows(end, slice.span);
    return trace_.end_span(slice.span, slice.values);
  }
  if (is_own_ && !end.ending_flows.empty()) slice.span.link_in = end.ending_flows[0] >> own::kEffectBits;
  slice.span.duration = amd::Times{slice.span.start, end.time}.duration();
  trace_.add_span(slice.span, slice.values);
}

void Slices::describe_own(const TrackEvent& event, Open& slice) {
  Span& span = slice.span;
  span.track = tracks_.place_of(event.track).track;
  span.category = trace_.string(event.category);
  span.name = trace_.string(event.name);
  if (!event.flows.empty()) span.link_out = event.flows[0] >> own::kEffectBits;
  if (!event.ending_flows.empty()) span.link_in = event.ending_flows[0] >> own::kEffectBits;
  for (const Annotation& annotation : event.annotations) {
    const std::string_view name = trace_.text(annotation.name);
    if (annotation.type == Annotation::Type::kBool && name == own::kIsCall) {
      span.frame = event.leaf;
    } else if (name == own::kBytes && span.bytes < 0 && annotation.type == Annotation::Type::kInteger) {
      span.bytes = std::max<int64_t>(annotation.integer, -1);
    } else {
      slice.values.push_back(annotation.value());
    }
  }
}

void Slices::describe_foreign(const TrackEvent& event, Open& slice) {
  Span& span = slice.span;
  const Meaning meaning = meaning_of(event.category);
  const uint64_t correlation = event.flows.empty() ? 0 : link_of_flow(event.flows[0]);
  if (meaning.role == Role::kGpuWork) {
    span.link_in = correlation;
    return gpu_work_.describe_work(event, tracks_.process_of(event.track), tracks_.name_of(event.track), span,
                                   slice.values);
  }
  if (meaning.role == Role::kSampledFrame) {
    slice.pairing = Pairing::kSampled;
    // One such slice encloses all of a thread's samples.
    if (event.name.find("samples [") != std::string_view::npos) return;
    span.name = trace_.string(event.name);
    return add_sampled_frame(event);
  }

  const bool is_instant = event.type == event::kInstant;
  span.track = tracks_.place_of(event.track).track;
  span.category = trace_.string(is_instant ? category::kMark : meaning.category);
  span.name = trace_.string(event.name);
  if (!is_instant && meaning.role != Role::kOther) span.frame = trace_.frame_named(span.name);
  if (meaning.role == Role::kGpuCall) {
    span.link_out = correlation;
    return gpu_work_.describe_call(event, slice.values);
  }
  // rocprofv3's ranges may overlap, and each has its correlation as a flow.
  if (event.category == "marker_api") {
    span.link_out = correlation;
    return;
  }
  slice.pairing = Pairing::kByTime;
  add_values(event, slice.values);
  follow_flows(event, span);
}

void Slices::add_values(const TrackEvent& event, std::vector<Value>& values) const {
  for (const Annotation& annotation : event.annotations) {
    if (annotation.type != Annotation::Type::kText && !is_bookkeeping(trace_.text(annotation.name)))
      values.push_back(annotation.value());
  }
}

// A flow leads from each of its slices to the next in time, but each thread's part of a file is written when
// it is full. So a slice keeps a link free on either side, for whichever neighbour is read later.
void Slices::follow_flows(const TrackEvent& event, Span& span) {
  if (event.flows.empty() && event.ending_flows.empty()) return;
  for (const std::vector<uint64_t>* flows : {&event.flows, &event.ending_flows}) {
    for (const uint64_t flow : *flows) {
      const FlowStep other = flows_.get(flow);
      if (other.time <= event.time && span.link_in == 0) span.link_in = other.link_out;
      if (other.time > event.time && span.link_out == 0 && flows == &event.flows)
        span.link_out = other.link_in;
    }
  }
  const uint64_t free_link_in = span.link_in == 0 ? span.link_in = ++last_link_ : 0;
  if (span.link_out == 0 && !event.flows.empty()) span.link_out = ++last_link_;
  for (const uint64_t flow : event.flows) {
    const FlowStep other = flows_.get(flow);
    const bool is_first_read = other.link_out == 0 && other.link_in == 0;
    if (is_first_read || other.time <= event.time)
      flows_.set(flow, {span.link_out, free_link_in, event.time});
  }
  for (const uint64_t flow : event.ending_flows) flows_.set(flow, {0, free_link_in, event.time});
}

// The track's name ends in the tid.
void Slices::add_sampled_frame(const TrackEvent& event) {
  SampledPath& path = sampled_[event.track];
  if (path.stack != 0 && path.start != event.time) add_sample(path);
  if (path.stack == 0) {
    const std::string_view name = tracks_.name_of(event.track);
    const std::optional<uint32_t> tid = first_number(name.substr(name.rfind(' ') + 1));
    path.thread =
        tid ? tracks_.thread(tracks_.process_of(event.track), *tid) : tracks_.place_of(event.track).track;
    path.start = path.end = event.time;
  }
  path.stack = trace_.stack(path.stack, trace_.frame_named(trace_.string(event.name)));
}

void Slices::add_sample(SampledPath& path) {
  const StackId stack = std::exchange(path.stack, 0);
  if (stack == 0 || path.end <= path.start) return;
  trace_.add_sample(path.thread, trace_.metric(format::metric::kTraceTime, "ns"), path.end,
                    amd::Times{path.start, path.end}.duration(), stack);
}

void Slices::finish() {
  for (auto& [track, path] : sampled_) add_sample(path);
  for (const auto& [key, slices] : open_) {
    for (const Open& slice : slices) {
      if (slice.pairing == Pairing::kByFile) trace_.begin_span(slice.span, slice.values);
    }
  }
}

}  // namespace wavelens::importers::pftrace
