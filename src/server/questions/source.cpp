#include "server/questions/costs.hpp"
#include "server/questions/questions.hpp"

namespace wavelens::server {
namespace {

// No frame has the id that an unknown name gets. The name is only ever looked up, and never opened.
model::StringId file_of(const model::Run& run, const Question& question) {
  return run.strings.find(question.text("file")).value_or(UINT32_MAX);
}

}  // namespace

void write_files(const Snapshot& snapshot, const Question& question, Json& json) {
  const model::Run& run = snapshot.run;
  CostWriter costs(snapshot, question, CostWriter::Keys::kLines, json);
  std::vector<analysis::NodeGroup> files = files_of(run.paths, costs.tree());
  std::stable_sort(files.begin(), files.end(),
                   [](const auto& a, const auto& b) { return a.sums.exclusive > b.sums.exclusive; });
  std::map<model::StringId, size_t> places;
  json.list("rows", files, [&](const analysis::NodeGroup& group) {
    const model::StringId file = run.paths.frames[group.frame].file;
    places.emplace(file, places.size());
    json.tuple(run.strings[file], run.sources.contains(file),
               [&] { costs.write_values(costs.sums_of(group.nodes)); });
  });
  json.list("hottest", hottest_lines(run.paths, costs.tree()), [&](const auto& hottest) {
    const model::Frame& frame = run.paths.frames[hottest.second];
    json.tuple(function_key(run, hottest.first), places.at(frame.file), frame.line);
  });
  costs.finish();
}

void write_lines(const Snapshot& snapshot, const Question& question, Json& json) {
  const model::Run& run = snapshot.run;
  CostWriter costs(snapshot, question, CostWriter::Keys::kLines, json);
  json.list("rows", lines_of(run.paths, costs.tree(), file_of(run, question)),
            [&](const analysis::NodeGroup& group) {
              json.tuple(run.paths.frames[group.frame].line, costs.place_of(group.frame),
                         [&] { costs.write_values(costs.sums_of(group.nodes)); });
            });
  costs.finish();
}

void write_text(const Snapshot& snapshot, const Question& question, Json& json) {
  const auto source = snapshot.run.sources.find(file_of(snapshot.run, question));
  if (source != snapshot.run.sources.end()) json.field("text", source->second);
}

}  // namespace wavelens::server
