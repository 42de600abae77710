// The questions about machine code, as viewer/src/api/code.ts describes their answers.
#pragma once

#include "analysis/code/listing.hpp"
#include "server/answers.hpp"
#include "server/embedding.hpp"

namespace wavelens::server {

void write_code_functions(const Snapshot& snapshot, const Question& question, Json& json);
void write_code(const Snapshot& snapshot, const Question& question, Json& json);

// The fields of a listing, which `annotate --format json` writes too.
void write_listing(const analysis::Listing& listing, Json& json);

// The hottest functions go in, until that has added so many bytes.
void embed_code(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes);

}  // namespace wavelens::server
