// Matches as they are stored: in blocks, each for a fixed number of spans, and only for spans that have one.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "model/run_archive.hpp"

namespace wavelens::model::merge {

constexpr SpanId kSpansPerBlock = 4096;

// Visits the number and bytes of each block. The matches may be in any order.
void encode_blocks(std::span<const Match> matches,
                   const std::function<void(uint64_t block, std::string_view bytes)>& visit);

// Not for several threads at once.
class MatchBlocks {
 public:
  // An empty shelf is a block with no match.
  MatchBlocks(Fd file, std::vector<Shelf> blocks) : file_(std::move(file)), blocks_(std::move(blocks)) {}

  // See FinishOptions. Throws Error if the file has changed.
  std::vector<Match> read(SpanId first, size_t count);

 private:
  const std::vector<Match>& block(size_t number);

  Fd file_;
  std::vector<Shelf> blocks_;
  size_t last_number_ = SIZE_MAX;
  std::vector<Match> last_;
};

}  // namespace wavelens::model::merge
