#include "analysis/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/parallel_names.hpp"
#include "format/ring_records.hpp"

namespace wavelens::analysis {
namespace {

using model::Run;
using model::Track;
using model::TrackId;

// A process or thread, as a filter may name it.
struct Identity {
  uint32_t number = 0;  // 0 for a GPU queue
  std::string_view name;

  bool is(const std::string& wanted) const {
    return wanted == name || (number != 0 && wanted == std::to_string(number));
  }
  bool is_one_of(const std::vector<std::string>& wanted) const {
    return std::any_of(wanted.begin(), wanted.end(), [&](const std::string& entry) { return is(entry); });
  }
};

void require_all(const std::vector<std::string>& wanted, const std::vector<Identity>& known,
                 std::string_view noun) {
  constexpr size_t kMostListed = 8;
  for (const std::string& entry : wanted) {
    if (std::any_of(known.begin(), known.end(), [&](const Identity& one) { return one.is(entry); })) continue;
    std::set<std::string_view> listed;
    std::string examples;
    for (const Identity& one : known) {
      if (listed.size() == kMostListed || !listed.insert(one.name).second) continue;
      examples += fmt::format("{} {}", examples.empty() ? "It has" : ",", one.name);
      if (one.number != 0) examples += fmt::format(" ({})", one.number);
    }
    throw Error(
        fmt::format("the recording has no {} '{}'", noun, entry),
        examples + (examples.empty() ? "" : ". ") + "'wavelens report --view threads' lists them all.");
  }
}

bool is_own_thread(const Track& track) {
  return track.kind == model::TrackKind::kThread && track.name == ring::kOwnThreadName;
}

// These have names of their own, which need not be on their call paths.
constexpr std::string_view kCallCategories[] = {format::category::kGpuApi, format::category::kCollective,
                                                format::category::kMpi, format::category::kMessage};

bool has_call_named(const Run& run, std::string_view part) {
  bool is_found = false;
  for (const std::string_view category : kCallCategories) {
    Selection(run, {}).for_each_span(category, [&](const model::Span& span, const SpanValues&) {
      is_found = is_found || run.strings[span.name].find(part) != std::string_view::npos;
    });
  }
  return is_found;
}

// One that was never called is on no path.
bool has_traced_function_named(const Run& run, std::string_view part) {
  return std::ranges::any_of(run.traced_functions, [&](const format::TracedFunction& row) {
    return run.strings[row.name].find(part) != std::string_view::npos;
  });
}

}  // namespace

std::span<const model::SpanValue> SpanValues::all() const {
  const std::vector<model::SpanValue>& values = segment_.span_values;
  const auto first = std::partition_point(values.begin(), values.end(),
                                          [&](const model::SpanValue& value) { return value.span < id_; });
  return {first, std::find_if(first, values.end(),
                              [&](const model::SpanValue& value) { return value.span != id_; })};
}

std::optional<int64_t> SpanValues::find(std::string_view name) const {
  for (const model::SpanValue& value : all()) {
    if (run_.strings[value.name] == name) return value.value;
  }
  return std::nullopt;
}

Selection::Selection(const Run& run, Filter filter) : run_(run), filter_(std::move(filter)) {
  select_tracks();
  if (!filter_.names.empty()) select_names();
  for (const model::Metric& metric : run.metrics) {
    is_stretch_.push_back(
        metric.name == format::metric::kWaitTime || metric.name == format::metric::kGilWaitTime ||
        metric.name == format::metric::kRunnableTime || metric.name == format::metric::kWallTime ||
        metric.name == format::metric::kTraceTime);
  }
}

std::optional<model::Sample> Selection::part_of(model::Sample sample) const {
  if (filter_.time == model::TimeRange::all()) return sample;
  if (sample.ts == model::kNoTime) return std::nullopt;
  if (!is_stretch_[sample.metric] || sample.value <= 0)
    return filter_.time.contains(sample.ts) ? std::optional(sample) : std::nullopt;
  const int64_t start = std::max(model::saturating_sum(sample.ts, -sample.value), filter_.time.low);
  sample.ts = std::min(sample.ts, model::saturating_sum(filter_.time.high, 1));
  if (sample.ts <= start) return std::nullopt;
  sample.value = sample.ts - start;
  return sample;
}

model::TimeRange Selection::sample_times() const {
  int64_t longest = 0;
  for (size_t id = 0; id < is_stretch_.size(); ++id) {
    if (is_stretch_[id]) longest = std::max(longest, run_.metrics[id].largest);
  }
  return {filter_.time.low, model::saturating_sum(filter_.time.high, longest)};
}

Selection Selection::without_own_threads() const {
  Selection result = *this;
  for (TrackId id = 0; id < tracks_.size() && filter_.threads.empty(); ++id) {
    if (is_own_thread(run_.tracks[id])) result.tracks_[id] = result.filter_.has_own_threads = false;
  }
  return result;
}

void Selection::select_tracks() {
  std::vector<Identity> processes;
  processes.reserve(run_.processes.size());
  for (const format::Process& process : run_.processes) processes.push_back({process.pid, process.name});
  require_all(filter_.processes, processes, "process");

  std::vector<Identity> threads;
  for (const Track& track : run_.tracks) {
    if (!track.is_of_process()) {
      tracks_.push_back(filter_.processes.empty() && filter_.threads.empty());
      continue;
    }
    const Identity thread{track.tid, track.name};
    const bool is_thread = track.kind != model::TrackKind::kProcess;
    if (is_thread) threads.push_back(thread);
    tracks_.push_back((filter_.has_own_threads || !is_own_thread(track)) &&
                      (filter_.processes.empty() || processes[track.process].is_one_of(filter_.processes)) &&
                      (filter_.threads.empty() || (is_thread && thread.is_one_of(filter_.threads))));
  }
  require_all(filter_.threads, threads, "thread");
  if (!filter_.tracks.empty()) keep_listed_tracks();
  if (!filter_.ranks.empty()) keep_listed_ranks();
}

void Selection::keep_listed_ranks() {
  model::Range<int64_t> known;
  std::vector<bool> is_met(filter_.ranks.size());
  for (TrackId id = 0; id < tracks_.size(); ++id) {
    const int32_t rank = run_.process_of(id).rank;
    if (rank >= 0) known.include(rank);
    bool is_listed = false;
    for (size_t i = 0; i < is_met.size(); ++i) {
      if (filter_.ranks[i].contains(rank)) is_met[i] = is_listed = true;
    }
    tracks_[id] = tracks_[id] && is_listed;
  }
  const auto unmet = std::find(is_met.begin(), is_met.end(), false);
  if (unmet == is_met.end()) return;
  throw Error(fmt::format("the recording has no rank {}", filter_.ranks[unmet - is_met.begin()].low),
              known.empty() ? "Its processes have no ranks. Choose among them with --process."
                            : fmt::format("Its lowest is {}, and its highest {}.", known.low, known.high));
}

void Selection::keep_listed_tracks() {
  std::vector<bool> listed(tracks_.size());
  for (const TrackId id : filter_.tracks) {
    if (id >= tracks_.size())
      throw Error(fmt::format("the recording has no track {}", id), "Choose the tracks again.");
    listed[id] = tracks_[id];
  }
  tracks_ = std::move(listed);
}

void Selection::select_names() {
  const model::CallPaths& paths = run_.paths;
  functions_.resize(paths.functions.size());
  for (const std::string& part : filter_.names) {
    bool is_found = false;
    for (size_t id = 1; id < functions_.size(); ++id) {
      if (run_.strings[paths.functions[id].name].find(part) == std::string_view::npos) continue;
      functions_[id] = is_found = true;
    }
    if (is_found || has_traced_function_named(run_, part) || has_call_named(run_, part)) continue;
    throw Error(fmt::format("no function or kernel in the recording has '{}' in its name", part),
                "Give plain text in the right case. 'wavelens report --view flat --all' lists the names.");
  }
  stacks_.resize(paths.nodes.size());
  for (size_t id = 1; id < stacks_.size(); ++id) {
    stacks_[id] = stacks_[paths.nodes[id].parent] || functions_[paths.frames[paths.nodes[id].frame].function];
  }
}

bool Selection::has_kernel(model::StringId name) const {
  return filter_.names.empty() || functions_[run_.paths.frames[run_.gpu_frames.at(name)].function];
}

bool Selection::has_name(model::StringId name) const {
  return std::any_of(filter_.names.begin(), filter_.names.end(), [&](const std::string& part) {
    return run_.strings[name].find(part) != std::string_view::npos;
  });
}

void Selection::for_each_segment(
    const char* task, model::TimeRange times, const std::function<bool(const model::SegmentInfo&)>& may_hold,
    const std::function<void(const model::Segment&, model::SpanId first_span)>& visit,
    bool is_backwards) const {
  const std::vector<model::SegmentInfo>& infos = run_.segments.infos();
  Progress progress(task);
  for (size_t done = 0; done < infos.size(); ++done) {
    const size_t index = is_backwards ? infos.size() - 1 - done : done;
    const model::SegmentInfo& info = infos[index];
    if (!info.may_have_times(times) || !may_hold(info)) continue;
    if (std::none_of(info.tracks.begin(), info.tracks.end(), [&](TrackId id) { return has_track(id); }))
      continue;
    progress.update(done, infos.size());
    visit(*run_.segments.load(index), info.first_span);
  }
}

void Selection::for_each_sample(std::optional<model::MetricId> metric,
                                const std::function<void(const model::Sample&)>& visit) const {
  const auto may_hold = [&](const model::SegmentInfo& info) {
    return info.sample_count != 0 &&
           (!metric || std::count(info.metrics.begin(), info.metrics.end(), *metric) != 0);
  };
  for_each_segment(
      "reading samples", sample_times(), may_hold, [&](const model::Segment& segment, model::SpanId) {
        for (const model::Sample& sample : segment.samples) {
          if ((metric && sample.metric != *metric) || !has_track(sample.track) || !has_stack(sample.stack))
            continue;
          if (const std::optional<model::Sample> part = part_of(sample)) visit(*part);
        }
      });
}

void Selection::for_each_span(std::string_view category, const SpanVisitor& visit) const {
  visit_spans({&category, 1}, visit, false);
}

void Selection::for_each_span_backwards(std::string_view category, const SpanVisitor& visit) const {
  visit_spans({&category, 1}, visit, true);
}

void Selection::for_each_span_among(std::span<const std::string_view> categories,
                                    const SpanVisitor& visit) const {
  visit_spans(categories, visit, false);
}

void Selection::visit_spans(std::span<const std::string_view> categories, const SpanVisitor& visit,
                            bool is_backwards) const {
  std::vector<model::StringId> ids;
  for (const model::StringId id : run_.span_categories) {
    if (std::ranges::count(categories, run_.strings[id]) != 0) ids.push_back(id);
  }
  if (ids.empty()) return;
  const auto is_wanted = [&](model::StringId id) { return std::ranges::find(ids, id) != ids.end(); };
  const auto may_hold = [&](const model::SegmentInfo& info) {
    return info.span_count != 0 && std::ranges::any_of(info.strings, is_wanted);
  };
  const auto is_named_call = [&](const model::Span& span) {
    return std::ranges::count(kCallCategories, run_.strings[span.category]) != 0 && has_name(span.name);
  };
  const auto visit_segment = [&](const model::Segment& segment, model::SpanId first_span) {
    for (size_t done = 0; done < segment.spans.size(); ++done) {
      const size_t row = is_backwards ? segment.spans.size() - 1 - done : done;
      const model::Span& span = segment.spans[row];
      if (is_wanted(span.category) && filter_.time.contains(span.ts) && has_track(span.track) &&
          (has_stack(span.stack) || is_named_call(span)))
        visit(span, {run_, segment, first_span + static_cast<model::SpanId>(row)});
    }
  };
  for_each_segment("reading spans", filter_.time, may_hold, visit_segment, is_backwards);
}

void Selection::for_each_counter(const std::function<void(const model::Counter&)>& visit) const {
  const auto may_hold = [](const model::SegmentInfo& info) { return info.counter_count != 0; };
  for_each_segment("reading counters", filter_.time, may_hold,
                   [&](const model::Segment& segment, model::SpanId) {
                     for (const uint32_t row : segment.counters_in(filter_.time)) {
                       if (has_track(segment.counters[row].track)) visit(segment.counters[row]);
                     }
                   });
}

void Selection::for_each_gpu_work(const SpanVisitor& visit) const {
  const std::vector<model::SegmentInfo>& infos = run_.segments.infos();
  Progress progress("reading GPU work");
  for (size_t index = 0; index < infos.size(); ++index) {
    const model::SegmentInfo& info = infos[index];
    if (info.gpu_work_count == 0 || !info.times.overlaps(filter_.time)) continue;
    progress.update(index, infos.size());
    std::vector<model::StringId> categories;
    for (const model::StringId id : info.strings) {
      if (model::is_gpu_work(run_.strings[id])) categories.push_back(id);
    }
    const auto segment = run_.segments.load(index);
    for (const model::Span& span : segment->spans) {
      if (std::find(categories.begin(), categories.end(), span.category) == categories.end()) continue;
      if (!filter_.time.contains(span.ts) || !(has_track(span.track) || has_track(span.cause_track)))
        continue;
      if (has_stack(span.stack == 0 ? model::kMissingStack : span.stack) || has_kernel(span.name))
        visit(span, {run_, *segment, info.first_span + (&span - segment->spans.data())});
    }
  }
}

}  // namespace wavelens::analysis
