#include "analysis/timeline/strip.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace wavelens::analysis::timeline {
namespace {

template <class Block>
Block joined(std::span<const Block> parts) {
  Block whole = parts.front();
  for (const Block& part : parts.subspan(1)) whole.append(part);
  return whole;
}

// Boyer and Moore's vote: if any stack has more than half, it is this one.
model::StackId leading_stack(std::span<const SampleBlock> parts) {
  model::StackId leader = 0;
  int64_t lead = 0;
  for (const SampleBlock& part : parts) {
    lead += part.stack == leader ? part.covered : -part.covered;
    if (lead >= 0) continue;
    leader = part.stack;
    lead = -lead;
  }
  return leader;
}

}  // namespace

void refuse_damaged_index() {
  throw Error("the index of this recording is damaged",
              "Remove wavelens/index from $XDG_CACHE_HOME or ~/.cache, and run the command again.");
}

SpanBlock SpanBlock::of(std::span<const SpanBlock> parts) {
  return joined(parts);
}

CounterBlock CounterBlock::of(std::span<const CounterBlock> parts) {
  return joined(parts);
}

SampleBlock SampleBlock::of(std::span<const SampleBlock> parts) {
  SampleBlock whole{parts.front().ts, parts.back().end, 0, leading_stack(parts), UINT32_MAX};
  int64_t leaders_time = 0;
  for (const SampleBlock& part : parts) {
    whole.covered += part.covered;
    whole.least_shared = std::min(whole.least_shared, part.least_shared);
    if (part.stack == whole.stack) leaders_time += part.covered;
  }
  if (2 * leaders_time > whole.covered || whole.covered <= 0) return whole;
  auto drawn = static_cast<int64_t>(mix_bits(whole.ts + mix_bits(whole.end)) % whole.covered);
  for (const SampleBlock& part : parts) {
    whole.stack = part.stack;
    drawn -= part.covered;
    if (drawn < 0) break;
  }
  return whole;
}

}  // namespace wavelens::analysis::timeline
