#pragma once

#include "server/answers.hpp"
#include "server/embedding.hpp"

namespace wavelens::server {

void write_faults(const Snapshot& snapshot, const Question& question, Json& json);
void write_fault_wave(const Snapshot& snapshot, const Question& question, Json& json);
void embed_faults(const Snapshot& snapshot, Embedding& embedding);

}  // namespace wavelens::server
