#include "server/questions/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diff/comparison.hpp"
#include "analysis/render/short_name.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "server/desk.hpp"

namespace wavelens::server {
namespace {

namespace diff = analysis::diff;

diff::Sides sides_of(const Snapshot& snapshot, const std::string& metric) {
  if (snapshot.baselines.runs.empty())
    throw Error("there is no run to compare with", "Name one with 'wavelens view --baseline'.");
  diff::Sides sides;
  sides[diff::kAfter].push_back(diff::make_digest({snapshot.run, {}}, metric, snapshot.path));
  for (const Baselines::Run& baseline : snapshot.baselines.runs) {
    const model::Run run = model::open_recording(baseline.recording, snapshot.baselines.options);
    if (!std::ranges::count(analysis::metric_names(run), metric))
      throw Error(fmt::format("{} has no metric '{}'", baseline.title, metric),
                  "Choose one that both runs have.");
    sides[diff::kBefore].push_back(diff::make_digest({run, {}}, metric, baseline.title));
  }
  return sides;
}

// Each path takes the larger of its two own values, so that what has gone shows as well as what is new.
std::vector<double> widths_of(const diff::Comparison& comparison) {
  std::vector<double> widths(comparison.paths.size());
  for (size_t id = widths.size(); id-- > 1;) {
    const diff::PathChange& path = comparison.paths[id];
    widths[id] += std::max({path.own.before, path.own.after, 0.0});
    widths[path.parent] += widths[id];
  }
  return widths;
}

// A path is never wider than its parent, which comes before it.
std::vector<uint32_t> widest(const std::vector<double>& widths) {
  constexpr size_t kMostPaths = 20'000;
  std::vector<uint32_t> kept;
  for (uint32_t id = 0; id < widths.size(); ++id) {
    if (id == 0 || widths[id] > 0) kept.push_back(id);
  }
  std::ranges::stable_sort(kept, std::greater(), [&](uint32_t id) { return widths[id]; });
  kept.resize(std::min(kept.size(), kMostPaths));
  return kept;
}

void write_change(const diff::Change& change, Json& json) {
  json.tuple(change.before, change.after, change.margin, change.is_real());
}

void write_diff(const Snapshot& snapshot, const Question& question, Json& json) {
  constexpr size_t kShortName = 80;
  const diff::Sides sides = sides_of(snapshot, std::string(question.text("metric")));
  const diff::Comparison comparison = diff::compare(sides);
  const std::vector<double> widths = widths_of(comparison);
  const std::vector<uint32_t> kept = widest(widths);
  std::vector<int32_t> places(widths.size());
  std::map<uint32_t, size_t> function_places;
  std::vector<uint32_t> functions;
  int32_t count = 0;
  json.list("paths", kept, [&](uint32_t id) {
    const diff::PathChange& path = comparison.paths[id];
    if (id != 0 && function_places.try_emplace(path.function, functions.size()).second)
      functions.push_back(path.function);
    json.tuple(
        id == 0 ? -1 : places[path.parent], id == 0 ? 0 : function_places[path.function], widths[id],
        [&] { write_change(id == 0 ? comparison.total : path.inclusive, json); },
        [&] { write_change(path.own, json); });
    places[id] = count++;
  });
  json.objects("functions", functions, [&](uint32_t id) {
    const diff::Name& name = comparison.function_names[id];
    json.field("key", id + 1);
    json.field("name", name.text);
    if (name.text.size() > kShortName)
      json.field("short", analysis::render::short_name(printable(name.text), kShortName));
    json.field("module", name.module);
    json.field("kind", "native");
  });
  json.field("unit", sides[diff::kAfter][0].metric.unit);
  json.list("warnings", diff::doubts_about(sides, comparison));
}

}  // namespace

std::span<const QuestionKind> diff_questions() {
  static constexpr QuestionKind kKinds[] = {{"diff", write_diff, true}};
  return kKinds;
}

void embed_diff(const Snapshot& snapshot, Embedding& embedding) {
  if (snapshot.baselines.runs.empty()) return;
  for (const std::string& metric : analysis::metric_names(snapshot.run)) {
    const Question question = Question{"diff"}.with("metric", metric);
    try {
      embedding.add(question, answer(snapshot, question));
    } catch (const Error& error) {
      embedding.add(question, error_json(error.what(), error.remedy()));
    }
  }
}

}  // namespace wavelens::server
