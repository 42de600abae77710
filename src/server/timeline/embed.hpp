#pragma once

#include "server/embedding.hpp"

namespace wavelens::server {

// Adds as much of the timeline as fits in about that many bytes, and a note for all that does not. The
// coarsest tiles are added whatever their size.
void embed_timeline(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes);

}  // namespace wavelens::server
