#pragma once

#include "server/embedding.hpp"

namespace wavelens::server {

// Adds what every view but the timeline asks of the whole run, in about that many bytes at most.
void embed_profiles(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes);

}  // namespace wavelens::server
