#include "analysis/timeline/search.hpp"
#include "analysis/timeline/spans.hpp"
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

void write_span(const Snapshot& snapshot, const Question& question, Json& json) {
  const model::Run& run = snapshot.run;
  const timeline::SpanDetails details =
      timeline::span_details(run, snapshot.timeline, question.number("id", 1));
  const model::Span& span = details.span;
  const auto write_named = [&](const SpanPlace& place) {
    write_place(place, json);
    json.field("name", run.strings[place.name]);
  };
  write_named(details.place);
  json.field("category", run.strings[span.category]);
  if (span.bytes >= 0) json.field("bytes", span.bytes);
  json.list("values", details.values,
            [&](const model::SpanValue& value) { json.tuple(run.strings[value.name], value.value); });
  FunctionList functions(run);
  functions.write_path(json, span.stack);
  if (model::is_gpu_work(run.strings[span.category]))
    json.field("fn", functions.place_of(run.gpu_frames.at(span.name)));
  if (details.cause) json.field("cause", [&] { json.object([&] { write_named(*details.cause); }); });
  json.objects("effects", details.effects, write_named);
  functions.write(json);
}

void write_stack(const Snapshot& snapshot, const Question& question, Json& json) {
  const int64_t stack = question.number("id", 1, std::ssize(snapshot.run.paths.nodes) - 1);
  FunctionList functions(snapshot.run);
  functions.write_path(json, static_cast<model::StackId>(stack));
  functions.write(json);
}

void write_find(const Snapshot& snapshot, const Question& question, Json& json) {
  const timeline::Search search{question.text("text"), question.number("ts"), question.number("lane"),
                                !question.text("back").empty() && question.number("back", 0, 1) == 1};
  if (search.text.empty()) return;
  const std::optional<timeline::Match> match = timeline::find_match(snapshot.run, snapshot.timeline, search);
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
