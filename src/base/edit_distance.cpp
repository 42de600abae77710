#include "base/edit_distance.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

namespace wavelens {

size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) cost[i][0] = i;
  for (size_t j = 0; j <= b.size(); ++j) cost[0][j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    for (size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] =
          std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j);
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

std::optional<size_t> distance_if_near(std::string_view typed, std::string_view name) {
  const size_t limit = std::min<size_t>(2 + typed.size() / 4, 5);
  for (const std::string_view part : {name, name.substr(name.find_last_of(":.") + 1)}) {
    if (part.size() >= typed.size() + limit || typed.size() >= part.size() + limit) continue;
    if (const size_t distance = edit_distance(typed, part); distance < limit) return distance;
  }
  return std::nullopt;
}

}  // namespace wavelens
