#include "analysis/timeline/spans.hpp"

#include <fmt/core.h>

#include "analysis/selection.hpp"
#include "base/error.hpp"

namespace wavelens::analysis::timeline {
namespace {

std::optional<SpanPlace> find_place(const Timeline& timeline, model::TrackId track, int64_t ts,
                                    model::SpanId id) {
  const std::vector<Lane>& lanes = timeline.lanes;
  auto lane =
      std::partition_point(lanes.begin(), lanes.end(), [&](const Lane& one) { return one.track < track; });
  for (; lane != lanes.end() && lane->track == track && lane->kind == LaneKind::kSpans; ++lane) {
    for (uint32_t row = 0; row < lane->strips.size(); ++row) {
      const auto strip = timeline.strip<SpanBlock>(lane->strips[row]);
      for (size_t i = strip.first_from(ts); i < strip.size() && strip[i].ts == ts; ++i) {
        const TaggedSpan span{strip[i].content};
        if (span.id() != id) continue;
        return SpanPlace{id,
                         static_cast<LaneId>(lane - lanes.begin()),
                         row,
                         {ts, strip[i].end},
                         timeline.kind_of(span).name};
      }
    }
  }
  return std::nullopt;
}

std::optional<SpanPlace> find_place(const Timeline& timeline, const model::Span& span, model::SpanId id) {
  return find_place(timeline, span.track, times_of(span).start, id);
}

SpanPlace place_of_end(const Timeline& timeline, TaggedSpan span, int64_t ts) {
  const std::optional<SpanPlace> place = find_place(timeline, span.tag(), ts, span.id());
  if (!place) refuse_damaged_index();
  return *place;
}

std::vector<SpanPlace> effects_of(const model::Run& run, const Timeline& timeline, model::SpanId id,
                                  uint64_t key) {
  const std::vector<model::SegmentInfo>& infos = run.segments.infos();
  const uint32_t stream = infos[run.segments.index_of_span(id)].stream;
  std::vector<SpanPlace> effects;
  for (size_t index = 0; index < infos.size(); ++index) {
    if (infos[index].stream != stream || !infos[index].links_in.contains(key)) continue;
    const std::shared_ptr<const model::Segment> segment = run.segments.load(index);
    for (const uint32_t row : segment->spans_with_link_in(key)) {
      if (segment->spans[row].cause != id) continue;
      if (const auto place = find_place(timeline, segment->spans[row], infos[index].first_span + row))
        effects.push_back(*place);
      if (effects.size() == kMostEffects) return effects;
    }
  }
  return effects;
}

[[noreturn]] void refuse_span(model::SpanId id) {
  throw UsageError(fmt::format("the timeline has no span {}", id), "Choose the span again.");
}

}  // namespace

std::optional<std::vector<Arrow>> arrows_in(const Timeline& timeline, Interval times) {
  const std::span<const Link> links = timeline.all_links();
  const size_t first = std::partition_point(links.begin(), links.end(),
                                            [&](const Link& link) { return link.effect_ts < times.start; }) -
                       links.begin();
  if (first + kMostArrows < links.size() && links[first + kMostArrows].effect_ts < times.end)
    return std::nullopt;
  std::vector<Arrow> arrows;
  for (const Link& link : links.subspan(first)) {
    if (link.effect_ts >= times.end) break;
    arrows.push_back({place_of_end(timeline, link.cause, link.cause_ts),
                      place_of_end(timeline, link.effect, link.effect_ts)});
  }
  return arrows;
}

SpanDetails span_details(const model::Run& run, const Timeline& timeline, model::SpanId id) {
  const size_t index = run.segments.index_of_span(id);
  if (id <= 0 || index == run.segments.infos().size()) refuse_span(id);
  const std::shared_ptr<const model::Segment> segment = run.segments.load(index);
  const model::Span& span = segment->spans[id - run.segments.infos()[index].first_span];
  const std::optional<SpanPlace> place = find_place(timeline, span, id);
  if (!place) refuse_span(id);
  const std::span<const model::SpanValue> values = SpanValues(run, *segment, id).all();
  SpanDetails details{*place, span, {values.begin(), values.end()}};
  if (span.cause != 0)
    details.cause = find_place(timeline, model::SpanFinder(run.segments).find(span.cause), span.cause);
  if (const model::Match* match = segment->match_of(id); match && match->kind == model::Match::Kind::kSend) {
    if (const auto receive = find_place(timeline, match->other_track, match->other_ts, match->other))
      details.effects.push_back(*receive);
  }
  if (span.link_out != 0) details.effects = effects_of(run, timeline, id, span.link_out);
  return details;
}

}  // namespace wavelens::analysis::timeline
