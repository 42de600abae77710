// Puts the streams of a recording together: one tree of addresses, one time, and each end of a message tied
// to the other. The result is the same whatever the crew.
//
// Streams are read in shards. The ends that they hold are spread over partitions by their keys, where they
// meet, and the matches are then spread back by span. Each step holds a bounded part in memory.
#pragma once

#include <optional>

#include "model/digest.hpp"
#include "model/merge/streams.hpp"
#include "model/merge/workspace.hpp"

namespace wavelens::model::merge {

// Only the leader's `streams` count, and only the leader gets the digest. The blocks of matches are left in
// the workspace.
std::optional<Digest> merge_streams(const std::string& recording, std::vector<Stream> streams,
                                    Workspace& workspace, bool aligns_clocks);

// In order of their numbers.
void for_each_block(const Workspace& workspace, const Digest& digest,
                    const std::function<void(uint64_t block, std::string_view bytes)>& visit);

}  // namespace wavelens::model::merge
