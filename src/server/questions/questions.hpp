// Each writes the answer to the question of its name, as viewer/src/api/profile.ts describes it.
#pragma once

#include "server/answers.hpp"

namespace wavelens::server {

// In overview.cpp.
void write_run(const Snapshot& snapshot, const Question& question, Json& json);
void write_overview(const Snapshot& snapshot, const Question& question, Json& json);

// In trees.cpp.
void write_tree(const Snapshot& snapshot, const Question& question, Json& json);
void write_flat(const Snapshot& snapshot, const Question& question, Json& json);
void write_neighbours(const Snapshot& snapshot, const Question& question, Json& json);
void write_spread(const Snapshot& snapshot, const Question& question, Json& json);
void write_matches(const Snapshot& snapshot, const Question& question, Json& json);
void write_neighbours_csv(const Snapshot& snapshot, const Question& question, Json& json);
void write_names(const Snapshot& snapshot, const Question& question, Json& json);

// In source.cpp.
void write_files(const Snapshot& snapshot, const Question& question, Json& json);
void write_lines(const Snapshot& snapshot, const Question& question, Json& json);
void write_text(const Snapshot& snapshot, const Question& question, Json& json);

// In ranks.cpp.
void write_ranks(const Snapshot& snapshot, const Question& question, Json& json);

// In tables.cpp.
void write_table(const Snapshot& snapshot, const Question& question, Json& json);
void write_csv(const Snapshot& snapshot, const Question& question, Json& json);

constexpr size_t kMostTreeRows = 10'000;  // unless the question's `rows` says otherwise
constexpr size_t kMostListRows = 50'000;
constexpr size_t kMostTableRows = 2'000;

}  // namespace wavelens::server
