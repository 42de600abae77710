#include "base/rank_list.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace wavelens {
namespace {

// Negative if it is none.
int32_t rank_in(std::string_view text) {
  int32_t rank = -1;
  text = trimmed(text);
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, rank).ptr == end ? rank : -1;
}

}  // namespace

std::optional<RankList> parse_rank_list(std::string_view text) {
  RankList given;
  for (const std::string_view entry : split(text, ',')) {
    const std::vector<std::string_view> ends = split(entry, '-');
    const RankRange range{rank_in(ends.front()), rank_in(ends.back())};
    if (ends.size() > 2 || range.low < 0 || range.high < range.low) return std::nullopt;
    given.push_back(range);
  }
  std::sort(given.begin(), given.end(), [](RankRange a, RankRange b) { return a.low < b.low; });
  RankList list;
  for (const RankRange range : given) {
    if (list.empty() || range.low - 1 > list.back().high) list.push_back(range);
    list.back().high = std::max(list.back().high, range.high);
  }
  return list;
}

std::string rank_list_text(const RankList& list) {
  std::string text;
  for (const auto [low, high] : list) {
    text += (text.empty() ? "" : ",") + std::to_string(low);
    if (high != low) text += "-" + std::to_string(high);
  }
  return text;
}

void add_rank(RankList& list, int32_t rank) {
  if (!list.empty() && list.back().high >= rank - 1) {
    list.back().high = rank;
  } else {
    list.push_back({rank, rank});
  }
}

bool has_rank(const RankList& list, int32_t rank) {
  return std::any_of(list.begin(), list.end(),
                     [&](RankRange range) { return range.low <= rank && rank <= range.high; });
}

uint32_t count_ranks_below(const RankList& list, uint32_t rank_count) {
  int64_t count = 0;
  for (const auto [low, high] : list)
    count += std::max<int64_t>(std::min<int64_t>(int64_t{high} + 1, rank_count) - low, 0);
  return static_cast<uint32_t>(count);
}

}  // namespace wavelens
