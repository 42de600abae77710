#include "model/digest.hpp"

#include <memory>

#include "model/code.hpp"

namespace wavelens::model {
namespace {

void resolve_stacks(Digest& digest, const std::vector<StackId>& stacks) {
  Run& run = digest.run;
  std::vector<uint8_t> is_used(run.paths.nodes.size());
  const auto resolve = [&](StackId& stack) {
    stack = stacks[stack];
    is_used[stack] = 1;
  };
  for (Metric& metric : run.metrics) {
    for (StackTotal& total : metric.totals) resolve(total.stack);
  }
  for (SegmentInfo& info : digest.segments) std::ranges::for_each(info.stacks, resolve);
  for (Site& site : digest.sites) site.stack = stacks[site.stack];
  for (format::Instruction& row : run.instructions) row.stack = stacks[row.stack];
  for (StackId stack = 1; stack < is_used.size(); ++stack) {
    if (is_used[stack] != 0) run.stacks.push_back(stack);
  }
}

// Makes the times count from the start of the run, and returns that.
int64_t move_to_origin(Digest& digest) {
  TimeRange times;
  for (const StreamDigest& stream : digest.streams) {
    if (stream.times.empty()) continue;
    times.include(stream.shift.applied(stream.times.low));
    times.include(stream.shift.applied(stream.times.high));
  }
  const int64_t first_event = times.empty() ? 0 : times.low;
  const int64_t origin =
      std::max(digest.run.number_fact(format::fact::kStartUnixNs).value_or(first_event), -INT64_MAX);
  for (SegmentInfo& info : digest.segments) {
    info.shift = digest.streams[info.stream].shift;
    if (info.times.empty()) continue;
    info.times = {saturating_sum(info.shift.applied(info.times.low), -origin),
                  saturating_sum(info.shift.applied(info.times.high), -origin)};
  }
  if (!times.empty()) digest.run.last_event_ns = saturating_sum(times.high, -origin);
  return origin;
}

void connect_matches(Digest& digest, int64_t origin, const FinishOptions& options) {
  struct Shared {
    std::vector<Site> sites;
    decltype(options.read_matches) read;
  };
  const auto shared = std::make_shared<Shared>(Shared{std::move(digest.sites), options.read_matches});
  for (SegmentInfo& info : digest.segments) {
    if (info.end_count == 0) continue;
    info.read_matches = [shared, origin, first = info.first_span, count = info.span_count] {
      std::vector<Match> matches = shared->read(first, count);
      for (Match& match : matches) {
        const Site& site = shared->sites.at(match.other_stack);
        match.other_track = site.track;
        match.other_stack = site.stack;
        match.other_ts = saturating_sum(match.other_ts, -origin);
      }
      return matches;
    };
  }
}

}  // namespace

std::string_view Digest::host_of(const StreamDigest& stream) const {
  if (stream.process != StreamDigest::kNoProcess) return run.processes[stream.process].host;
  const auto found = stream.facts.find(format::fact::kHost);
  return found == stream.facts.end() ? std::string_view() : found->second;
}

void Digest::add_loss(const format::Loss& loss) {
  for (format::Loss& row : run.losses) {
    if (row.source != loss.source || row.reason != loss.reason) continue;
    row.count += loss.count;
    add_to(row.cpu_ns, loss.cpu_ns);
    return;
  }
  run.losses.push_back(loss);
}

Run finish_run(Digest digest, NamesByModule names, const FinishOptions& options) {
  Run& run = digest.run;
  PathBuilder paths(run.strings, run.paths);
  for (const StringId name : digest.gpu_names)
    run.gpu_frames[name] =
        paths.frame(FrameKind::kGpu, {name == 0 ? run.strings.intern("[unnamed]") : name, 0});
  const auto code = std::make_shared<Code>();
  code->stacks = paths.build(digest.addresses, names, options.keeps_interpreter);
  code->addresses = std::move(digest.addresses);
  code->names = std::move(names);
  take_costs(run, *code);
  run.code = code;
  resolve_stacks(digest, code->stacks);
  const int64_t origin = move_to_origin(digest);
  if (options.read_matches) connect_matches(digest, origin, options);
  run.is_unfinished = std::ranges::any_of(digest.streams, &StreamDigest::is_unfinished);
  run.segments = SegmentStore(std::move(digest.segments), origin, options.cache_bytes);
  return std::move(run);
}

}  // namespace wavelens::model
