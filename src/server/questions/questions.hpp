// Each writes the answer to the question of its name, as viewer/src/api/profile.ts describes it.
#pragma once

#include "server/answers.hpp"

namespace wavelens::server {

void write_run(const Snapshot& snapshot, const Question& question, Json& json);
void write_overview(const Snapshot& snapshot, const Question& question, Json& json);

}  // namespace wavelens::server
