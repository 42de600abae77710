// The result of a merge, and the file in a recording that keeps it. That is a cache: it serves only the build
// that wrote it, for as long as the streams are unchanged, and is checked whole before it is used.
#pragma once

#include <memory>
#include <optional>

#include "model/merge/match_blocks.hpp"
#include "model/merge/merging.hpp"

namespace wavelens::model::merge {

struct Merged {
  Digest digest;
  std::shared_ptr<MatchBlocks> matches;
};

class MergedFile {
 public:
  MergedFile(const std::string& recording, const std::vector<Stream>& streams);

  std::optional<Merged> load() const;
  // Returns the blocks as they are in the file. Throws Error.
  std::shared_ptr<MatchBlocks> store(const Digest& digest, const Workspace& workspace) const;

 private:
  uint64_t fingerprint() const;

  std::string directory_;
  uint64_t streams_hash_;
};

// The same for a result that is not to be kept. Null if it has none.
std::shared_ptr<MatchBlocks> hold_blocks(const Digest& digest, const Workspace& workspace);

}  // namespace wavelens::model::merge
