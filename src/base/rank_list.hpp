// A choice of ranks, as in "0,4-7".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens {

struct RankRange {
  int32_t low;
  int32_t high;  // included
};

// Rising, and apart from each other.
using RankList = std::vector<RankRange>;

// Empty unless it is ranks and rising ranges of them, with commas between.
std::optional<RankList> parse_rank_list(std::string_view text);
std::string rank_list_text(const RankList& list);

// It must be no lower than any that is there.
void add_rank(RankList& list, int32_t rank);
bool has_rank(const RankList& list, int32_t rank);
// How many of its ranks a job of that size has.
uint32_t count_ranks_below(const RankList& list, uint32_t rank_count);

}  // namespace wavelens
