#include "analysis/parallel/waits.hpp"

#include "base/log.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {

void for_each_wait(const Selection& selection, const std::function<void(const Wait&)>& visit) {
  const model::Run& run = selection.run();
  const std::vector<model::SegmentInfo>& infos = run.segments.infos();
  Progress progress("reading messages");
  for (size_t index = 0; index < infos.size(); ++index) {
    if (infos[index].end_count == 0 || !infos[index].times.overlaps(selection.filter().time)) continue;
    progress.update(index, infos.size());
    const std::shared_ptr<const model::Segment> segment = run.segments.load(index);
    for (const model::Match& match : segment->matches) {
      const model::Span& span = segment->spans[match.span - infos[index].first_span];
      if (match.waited == 0 || !selection.filter().time.contains(span.ts)) continue;
      const bool is_launched = span.link_in != 0 && span.cause_track != model::kNoTrack;
      visit({span, match, is_launched ? span.cause_track : span.track,
             span.stack == 0 ? model::kMissingStack : span.stack});
    }
  }
}

bool has_waiter(const Selection& selection, const Wait& wait) {
  return selection.has_track(wait.track) &&
         (selection.has_stack(wait.stack) || selection.has_name(wait.span.name));
}

bool has_cause(const Selection& selection, const Wait& wait) {
  return selection.has_track(wait.match.other_track) &&
         (selection.has_stack(wait.cause_stack()) || selection.has_name(wait.span.name));
}

void charge_waits(const Selection& selection, bool to_cause,
                  const std::function<void(const model::Sample&)>& visit) {
  for_each_wait(selection, [&](const Wait& wait) {
    if (!(to_cause ? has_cause : has_waiter)(selection, wait)) return;
    visit({wait.span.ts, wait.match.waited, to_cause ? wait.match.other_track : wait.track, 0,
           to_cause ? wait.cause_stack() : wait.stack});
  });
}

bool enters_collective(const SpanValues& values) {
  return values.find(format::value::kCollective) || values.find(format::value::kStarted);
}

std::string_view link_kind(const model::Run& run, const model::Span& effect, const model::Match* match) {
  if (match != nullptr && match->other == effect.cause)
    return match->kind == model::Match::Kind::kReceive ? "message" : "collective";
  return model::is_gpu_work(run.strings[effect.category]) ? "launch" : "cause";
}

}  // namespace wavelens::analysis
