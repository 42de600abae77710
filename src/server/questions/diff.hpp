// The run beside its baselines, as viewer/src/api/diff.ts describes it.
#pragma once

#include "server/answers.hpp"
#include "server/embedding.hpp"

namespace wavelens::server {

std::span<const QuestionKind> diff_questions();

void embed_diff(const Snapshot& snapshot, Embedding& embedding);

}  // namespace wavelens::server
