#include "model/merge/match_blocks.hpp"

#include "base/error.hpp"
#include "binary/content_hash.hpp"
#include "format/columns.hpp"

namespace wavelens::model::merge {
namespace {

using format::columns::Delta;
using format::columns::put_varint;
using format::columns::take_varint;

constexpr uint64_t kKinds = 4;

// Each of these is near to that of the match before.
struct Steps {
  Delta span;
  Delta other;
  Delta other_ts;
  Delta site;
};

void encode(const Match& match, Steps& steps, std::string& bytes) {
  put_varint(bytes, steps.span.pack(match.span) * kKinds + static_cast<uint64_t>(match.kind));
  put_varint(bytes, steps.other.pack(match.other));
  put_varint(bytes, steps.other_ts.pack(match.other_ts));
  put_varint(bytes, steps.site.pack(match.other_stack));
  put_varint(bytes, match.waited);
}

Match decode(std::string_view& bytes, Steps& steps) {
  const uint64_t head = take_varint(bytes);
  Match match{.kind = static_cast<Match::Kind>(head % kKinds)};
  match.span = static_cast<SpanId>(steps.span.unpack(head / kKinds));
  match.other = static_cast<SpanId>(steps.other.unpack(take_varint(bytes)));
  match.other_ts = static_cast<int64_t>(steps.other_ts.unpack(take_varint(bytes)));
  match.other_stack = static_cast<StackId>(steps.site.unpack(take_varint(bytes)));
  match.waited = static_cast<int64_t>(take_varint(bytes));
  return match;
}

}  // namespace

void encode_blocks(std::span<const Match> matches,
                   const std::function<void(uint64_t block, std::string_view bytes)>& visit) {
  if (matches.empty()) return;
  Range<SpanId> spans;
  for (const Match& match : matches) spans.include(match.span);
  std::vector<Match> by_span(spans.high - spans.low + 1);
  for (const Match& match : matches) by_span[match.span - spans.low] = match;

  std::string bytes;
  Steps steps;
  for (SpanId id = spans.low; id <= spans.high; ++id) {
    if (const Match& match = by_span[id - spans.low]; match.span != 0) encode(match, steps, bytes);
    if (bytes.empty() || ((id + 1) % kSpansPerBlock != 0 && id != spans.high)) continue;
    visit(id / kSpansPerBlock, bytes);
    bytes.clear();
    steps = {};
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
    Steps steps;
    for (std::string_view bytes = stored; !bytes.empty();) last_.push_back(decode(bytes, steps));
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
