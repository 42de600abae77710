// The answers about thread traces, as viewer/src/api/waves.ts describes them.
#pragma once

#include "server/embedding.hpp"

namespace wavelens::server {

void write_waves(const Snapshot& snapshot, const Question& question, Json& json);
void write_wave_costs(const Snapshot& snapshot, const Question& question, Json& json);
void write_wave_steps(const Snapshot& snapshot, const Question& question, Json& json);
void write_wave_formula(const Snapshot& snapshot, const Question& question, Json& json);

// Steps go in until they have taken that many bytes.
void embed_waves(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes);

}  // namespace wavelens::server
