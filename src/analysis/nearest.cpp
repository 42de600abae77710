#include "analysis/nearest.hpp"

#include <algorithm>

#include "base/edit_distance.hpp"

namespace wavelens::analysis {

std::string nearest(std::string_view typed, const std::vector<std::string>& names) {
  std::string best;
  size_t limit = std::min<size_t>(2 + typed.size() / 5, 4);
  for (const std::string& name : names) {
    const bool abbreviates = typed.size() >= 3 && name.starts_with(typed);
    const size_t distance = abbreviates ? 1 : edit_distance(typed, name);
    if (distance >= limit) continue;
    limit = distance;
    best = name;
  }
  return best;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& names) {
  const std::string name = nearest(typed, names);
  return name.empty() ? "" : "Did you mean '" + name + "'? ";
}

}  // namespace wavelens::analysis
