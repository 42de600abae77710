#include "analysis/timeline/frames.hpp"
#include "analysis/timeline/search.hpp"
#include "analysis/timeline/spans.hpp"
#include "base/error.hpp"
#include "server/functions.hpp"
#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;
using timeline::SpanPlace;

void write_place(const SpanPlace& place, Json& json) {
  json.field("span", place.span);
  json.field("lane", place.lane);
  json.field("row", place.row);
  json.field("ts", place.times.start);
  json.field("dur", place.times.length());
}

timeline::Search search_in(const model::Run& run, const Question& question) {
  timeline::Search search{question.text("text"), question.number("ts"), question.number("lane"),
                          !question.text("back").empty() && question.number("back", 0, 1) == 1};
  if (const std::optional<int64_t> key = question.optional_number("seek"))
    search.exactly = *key == 0 ? 0 : find_function(run, *key);
  search.filter = question.filter(run);
  return search;
}

model::StackId stack_in(const model::Run& run, const Question& question, std::string_view parameter) {
  return static_cast<model::StackId>(question.number(parameter, 1, std::ssize(run.paths.nodes) - 1));
}

}  // namespace

void write_arrows(const Snapshot& snapshot, const Question& question, Json& json) {
  const auto arrows = timeline::arrows_in(snapshot.timeline, tile_address(question).times());
  json.field("is_crowded", !arrows);
  json.list("arrows", arrows.value_or(std::vector<timeline::Arrow>()), [&](const timeline::Arrow& arrow) {
    json.array([&] {
      json.object([&] { write_place(arrow.cause, json); });
      json.object([&] { write_place(arrow.effect, json); });
    });
  });
}

model::StackId write_span_details(const Snapshot& snapshot, model::SpanId id, Json& json) {
  const model::Run& run = snapshot.run;
  const timeline::SpanDetails details = timeline::span_details(run, snapshot.timeline, id);
  const model::Span& span = details.span;
  const auto write_named = [&](const SpanPlace& place) {
    write_place(place, json);
    json.field("name", run.strings[place.name]);
  };
  write_named(details.place);
  json.field("category", run.strings[span.category]);
  if (span.bytes >= 0) json.field("bytes", span.bytes);
  json.list("values", details.values, [&](const model::SpanValue& value) {
    if (value.fraction == 0) return json.tuple(run.strings[value.name], value.value);
    json.tuple(run.strings[value.name], value.number());
  });
  if (span.stack != 0) json.field("stack", span.stack);
  if (details.cause) json.field("cause", [&] { json.object([&] { write_named(*details.cause); }); });
  json.objects("effects", details.effects, write_named);
  return span.stack;
}

void write_span(const Snapshot& snapshot, const Question& question, Json& json) {
  write_span_details(snapshot, question.number("id", 1), json);
}

void write_stack(const Snapshot& snapshot, const Question& question, Json& json) {
  FunctionList functions(snapshot.run);
  functions.write_path(json, stack_in(snapshot.run, question, "id"));
  functions.write(json);
}

void write_extent(const Snapshot& snapshot, const Question& question, Json& json) {
  using timeline::kFurthestTime;
  const std::vector<timeline::Lane>& lanes = snapshot.timeline.lanes;
  const timeline::Lane& lane = lanes[question.number("lane", 0, std::ssize(lanes) - 1)];
  if (lane.kind != timeline::LaneKind::kStacks)
    throw UsageError("that lane has no call stacks", "Choose the frame again.");
  const int64_t ts = question.number("ts", -kFurthestTime, kFurthestTime);
  const timeline::SeenFrame frame{{ts, ts + question.number("dur", 0, 2 * kFurthestTime)},
                                  stack_in(snapshot.run, question, "stack"),
                                  static_cast<uint32_t>(question.number("depth", 0, UINT32_MAX))};
  const analysis::Interval extent = timeline::frame_extent(snapshot.run, snapshot.timeline, lane, frame);
  json.field("ts", extent.start);
  json.field("dur", extent.length());
}

void write_find(const Snapshot& snapshot, const Question& question, Json& json) {
  timeline::Search search = search_in(snapshot.run, question);
  if (search.text.empty()) return;
  std::optional<timeline::Match> match = timeline::find_match(snapshot.run, snapshot.timeline, search);
  if (!match && !search.filter.keeps_all_tracks_and_times()) {
    search.filter = {};
    match = timeline::find_match(snapshot.run, snapshot.timeline, search);
    if (match) json.field("is_outside", true);
  }
  if (!match) return;
  const auto write_match = [&] {
    if (match->span != 0) return write_place({match->span, match->lane, match->row, match->times}, json);
    json.field("lane", match->lane);
    json.field("ts", match->times.start);
    json.field("dur", match->times.length());
    json.field("stack", match->stack);
  };
  json.field("match", [&] { json.object(write_match); });
}

}  // namespace wavelens::server
