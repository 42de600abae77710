#include "server/questions/embed.hpp"

#include <fmt/core.h>

#include "analysis/render/wording.hpp"
#include "base/log.hpp"
#include "server/questions/code.hpp"
#include "server/questions/costs.hpp"
#include "server/questions/faults.hpp"
#include "server/questions/questions.hpp"
#include "server/questions/sheets.hpp"
#include "server/questions/waves.hpp"

namespace wavelens::server {
namespace {

using analysis::render::grouped;
namespace views = analysis::views;

constexpr int64_t kTreeRows = 40'000;
constexpr int64_t kCsvRows = 2'000;
constexpr size_t kMostFunctions = 1'000;
constexpr size_t kMostPathsOfList = 200;

class ProfileEmbedder {
 public:
  ProfileEmbedder(const Snapshot& snapshot, Embedding& embedding)
      : snapshot_(snapshot), run_(snapshot.run), embedding_(embedding) {}

  void add_table(std::string_view view) {
    const Question table = Question{"table"}.with("view", std::string(view));
    const analysis::Sheet sheet = make_table(run_, view, {});
    Json json;
    json.object([&] { write_sheet(run_, sheet, json); });
    embedding_.add(table, json.take());
    for (const analysis::SheetList& list : sheet.lists) {
      if (!list.name.empty()) add_csv(table.with("list", list.name));
      if (!list.title.empty()) add_paths(sheet, list);
    }
  }

  // The trees always go in. Source and then functions do until the embedding has that many bytes.
  void add_metric(const std::string& metric, size_t until_bytes) {
    const auto ask = [&](const char* name) { return Question{name}.with("metric", metric); };
    for (const std::string_view view : {views::kTopDown, views::kBottomUp}) {
      const Question tree = ask("tree").with("view", std::string(view));
      const std::string json = answer(snapshot_, tree.with("rows", kTreeRows));
      if (json.find(R"(,"left_out":0,)") == std::string::npos)
        embedding_.note(fmt::format("Each call tree has only its {} heaviest rows.", grouped(kTreeRows)));
      embedding_.add(tree, json);
    }
    for (const std::string_view view : {views::kTopDown, views::kBottomUp, views::kFlat, views::kLines})
      add_csv(ask("csv").with("view", std::string(view)));
    embedding_.add(ask("flat"));
    embedding_.add(ask("files"));
    add_lines(ask("lines"), until_bytes);
    add_functions(ask("neighbours"), ask("spread"), until_bytes);
  }

  void add_texts(size_t until_bytes) {
    for (const model::StringId file : files_) {
      if (embedding_.bytes() >= until_bytes) return embedding_.note("The coolest files' source is left out.");
      embedding_.add(Question{"text"}.with("file", std::string(run_.strings[file])));
    }
  }

 private:
  void add_csv(Question question) {
    question.name = "csv";
    const std::string json = answer(snapshot_, question.with("rows", kCsvRows));
    if (json.ends_with("true}"))
      embedding_.note(fmt::format("CSV downloads have only their {} heaviest rows.", grouped(kCsvRows)));
    embedding_.add(question, json);
  }

  void add_paths(const analysis::Sheet& sheet, const analysis::SheetList& list) {
    for (size_t i = 0; i < list.size(); ++i) {
      std::vector<analysis::PathId> paths;
      for (const analysis::Datum& cell : list.row(i).cells) {
        if (const auto* path = std::get_if<analysis::PathId>(&cell.value)) paths.push_back(*path);
      }
      for (const analysis::SheetRow::Remark& remark : list.row(i).remarks) paths.push_back(remark.path);
      std::erase(paths, analysis::PathId::kNone);
      if (i == kMostPathsOfList && !paths.empty())
        return embedding_.note(fmt::format("Only the first {} rows of a table have whole call paths.", i));
      for (const analysis::PathId path : paths)
        embedding_.add(Question{"stack"}.with("id", sheet.paths->stack_of(path)));
    }
  }

  void add_lines(const Question& lines, size_t until_bytes) {
    Json unused;
    const CostWriter costs(snapshot_, lines, CostWriter::Keys::kLines, unused);
    for (const analysis::NodeGroup& group : files_of(run_.paths, costs.tree())) {
      if (embedding_.bytes() >= until_bytes) return embedding_.note("The coolest files' lines are left out.");
      const model::StringId file = run_.paths.frames[group.frame].file;
      embedding_.add(lines.with("file", std::string(run_.strings[file])));
      if (known_files_.insert(file).second) files_.push_back(file);
    }
  }

  // The heaviest by exclusive and by inclusive value take turns.
  std::vector<model::FunctionId> functions_by_interest(const Question& question) const {
    Json unused;
    const CostWriter costs(snapshot_, question, CostWriter::Keys::kFunctions, unused);
    const analysis::FlatView orders[] = {flat_view(run_, costs.tree(), analysis::Order::kByExclusive, {}),
                                         flat_view(run_, costs.tree(), analysis::Order::kByInclusive, {})};
    std::vector<model::FunctionId> functions;
    std::set<model::FunctionId> known;
    for (size_t i = 0; i < 2 * orders[0].rows.size(); ++i) {
      const model::FunctionId function = run_.paths.frames[orders[i % 2].rows[i / 2].frame].function;
      if (known.insert(function).second) functions.push_back(function);
    }
    return functions;
  }

  void add_functions(const Question& neighbours, const Question& spread, size_t until_bytes) {
    const std::vector<model::FunctionId> functions = functions_by_interest(neighbours);
    analysis::Spread& parts = snapshot_.recent_costs->find(run_, spread).spread;
    for (size_t i = 0; i < functions.size(); ++i) {
      if (i == kMostFunctions || embedding_.bytes() >= until_bytes) {
        return embedding_.note(fmt::format(
            "For {}, only the {} heaviest of {} functions have callers and callees.", spread.text("metric"),
            grouped(static_cast<int64_t>(i)), grouped(std::ssize(functions))));
      }
      const int64_t key = function_key(run_, functions[i]);
      embedding_.add(neighbours.with("fn", key));
      if (i == 0 || parts.is_quick()) {
        embedding_.add(spread.with("fn", key));
      } else {
        embedding_.note("Only the heaviest function has a plot across threads.");
      }
    }
  }

  const Snapshot& snapshot_;
  const model::Run& run_;
  Embedding& embedding_;
  std::vector<model::StringId> files_;  // the hottest first
  std::set<model::StringId> known_files_;
};

}  // namespace

void embed_profiles(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes) {
  embedding.note("Numbers are of the whole run, and do not follow a selection.");
  embedding.note("Formulas, focus, merge, hide, loops in trees and the CSV of callers are off.");
  embedding.note("The plot across threads is of a function as a whole, not of one call path.");
  const size_t start = embedding.bytes();
  embedding.add({"run"});
  embedding.add({"overview"});
  if (analysis::kRanksSheet.has_data(snapshot.run)) embedding.add({"ranks"});
  embed_faults(snapshot, embedding);
  embed_waves(snapshot, embedding, budget_bytes / 2);
  ProfileEmbedder embedder(snapshot, embedding);
  for (const analysis::View& view : tables_with_data(snapshot.run)) embedder.add_table(view.name);
  const std::vector<std::string> metrics = analysis::metric_names(snapshot.run);
  Progress progress("making the call trees");
  for (size_t i = 0; i < metrics.size(); ++i) {
    progress.update(i, metrics.size());
    embedder.add_metric(metrics[i], embedding.bytes() + budget_bytes * 2 / 3 / metrics.size());
  }
  embed_code(snapshot, embedding, budget_bytes / 10);
  embedder.add_texts(std::max(start + budget_bytes, embedding.bytes() + budget_bytes / 4));
}

}  // namespace wavelens::server
