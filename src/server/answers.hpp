#pragma once

#include <functional>
#include <span>
#include <string>

#include "server/json.hpp"
#include "server/question.hpp"
#include "server/snapshot.hpp"

namespace wavelens::server {

struct QuestionKind {
  std::string_view name;
  // Writes the fields of the answer's object.
  void (*write)(const Snapshot& snapshot, const Question& question, Json& json);
  // Such answers may take long, and are made one at a time. The others are made on any thread at once, so
  // they must leave Run::segments' events alone.
  bool reads_events;
};

// In questions/ and timeline/.
std::span<const QuestionKind> profile_questions();
std::span<const QuestionKind> timeline_questions();

// Both throw Error for a question that is unknown or malformed.
bool reads_events(const Snapshot& snapshot, const Question& question);
std::string answer(const Snapshot& snapshot, const Question& question);

}  // namespace wavelens::server
