#include "server/questions/questions.hpp"

namespace wavelens::server {

std::span<const QuestionKind> profile_questions() {
  static constexpr QuestionKind kKinds[] = {
      {"run", write_run, false},
      {"overview", write_overview, true},
  };
  return kKinds;
}

}  // namespace wavelens::server
