#include "server/answers.hpp"

namespace wavelens::server {

std::span<const QuestionKind> timeline_questions() {
  return {};
}

}  // namespace wavelens::server
