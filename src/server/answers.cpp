#include "server/answers.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "server/questions/diff.hpp"

namespace wavelens::server {
namespace {

const QuestionKind& kind_of(const Question& question) {
  for (const std::span<const QuestionKind> kinds :
       {profile_questions(), timeline_questions(), diff_questions()}) {
    for (const QuestionKind& kind : kinds) {
      if (kind.name == question.name) return kind;
    }
  }
  throw UsageError(fmt::format("there is no question '{}'", question.name.substr(0, 40)), "Reload the page.");
}

}  // namespace

bool reads_events(const Snapshot& snapshot, const Question& question) {
  return kind_of(question).reads_events && !snapshot.stored_answers.contains(question.key());
}

std::string answer(const Snapshot& snapshot, const Question& question) {
  const auto stored = snapshot.stored_answers.find(question.key());
  if (stored != snapshot.stored_answers.end()) return stored->second;
  Json json;
  json.object([&] { kind_of(question).write(snapshot, question, json); });
  return json.take();
}

}  // namespace wavelens::server
