#include "model/merge/match_blocks.hpp"

#include "base/error.hpp"
#include "binary/content_hash.hpp"
#include "model/merge/records.hpp"

namespace wavelens::model::merge {

void encode_blocks(std::span<const Match> matches,
                   const std::function<void(uint64_t block, std::string_view bytes)>& visit) {
  if (matches.empty()) return;
  Range<SpanId> spans;
  for (const Match& match : matches) spans.include(match.span);
  std::vector<Match> by_span(spans.high - spans.low + 1);
  for (const Match& match : matches) by_span[match.span - spans.low] = match;

  std::string bytes;
  MatchCoder coder;
  for (SpanId id = spans.low; id <= spans.high; ++id) {
    if (const Match& match = by_span[id - spans.low]; match.span != 0) coder.put(match, bytes);
    if (bytes.empty() || ((id + 1) % kSpansPerBlock != 0 && id != spans.high)) continue;
    visit(id / kSpansPerBlock, bytes);
    bytes.clear();
    coder = {};
  }
}

const std::vector<Match>& MatchBlocks::block(size_t number) {
  if (number == last_number_) return last_;
  last_number_ = SIZE_MAX;
  last_.clear();
  if (number < blocks_.size() && blocks_[number].size != 0) {
    const std::string stored = read_at(file_.get(), blocks_[number].offset, blocks_[number].size);
    if (binary::content_hash(stored) != blocks_[number].hash)
      throw Error("the merged index changed while it was being read", "Run the command again.");
    decode_records<MatchCoder>(stored, last_);
  }
  last_number_ = number;
  return last_;
}

std::vector<Match> MatchBlocks::read(SpanId first, size_t count) {
  const SpanId end = first + static_cast<SpanId>(count);
  std::vector<Match> matches;
  for (SpanId number = first / kSpansPerBlock; number * kSpansPerBlock < end; ++number) {
    const std::vector<Match>& all = block(number);
    matches.insert(matches.end(), std::ranges::lower_bound(all, first, {}, &Match::span),
                   std::ranges::lower_bound(all, end, {}, &Match::span));
  }
  return matches;
}

}  // namespace wavelens::model::merge
