#include "analysis/waves/loops.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace wavelens::analysis::waves {
namespace {

using Iterations = std::vector<Loop::Iteration>;

// The path holds the way to the current step with every cycle cut out. A step that is on it closes one.
std::map<uint32_t, Iterations> closed_iterations(const std::vector<Step>& steps) {
  std::map<uint32_t, Iterations> by_header;
  std::vector<size_t> path;
  std::unordered_map<uint32_t, size_t> places;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (const auto known = places.find(steps[i].line); known != places.end()) {
      const size_t place = known->second;
      by_header[steps[i].line].push_back({path[place], i});
      for (; path.size() > place; path.pop_back()) places.erase(steps[path.back()].line);
    }
    places[steps[i].line] = path.size();
    path.push_back(i);
  }
  return by_header;
}

// The last iteration of each entry never comes back to the header. It ends where it leaves the others' lines.
Iterations with_last_ones(const Iterations& closed, const std::vector<Step>& steps) {
  std::unordered_set<uint32_t> body;
  for (const auto [first, end] : closed) {
    for (size_t i = first; i < end; ++i) body.insert(steps[i].line);
  }
  Iterations all;
  for (size_t k = 0; k < closed.size(); ++k) {
    all.push_back(closed[k]);
    const size_t first = closed[k].end;
    const size_t next = k + 1 < closed.size() ? closed[k + 1].first : steps.size();
    size_t end = first;
    while (end < next && body.contains(steps[end].line)) ++end;
    if (end != first) all.push_back({first, end});
  }
  return all;
}

}  // namespace

std::vector<Loop> loops_in(const std::vector<Step>& steps) {
  std::vector<int64_t> spent = {0};
  for (const Step& step : steps)
    spent.push_back(model::saturating_sum(spent.back(), step.latency + step.idle));
  std::vector<Loop> loops;
  for (const auto& [header, closed] : closed_iterations(steps)) {
    Loop& loop = loops.emplace_back(Loop{header, with_last_ones(closed, steps)});
    for (const auto [first, end] : loop.iterations) model::add_to(loop.cycles, spent[end] - spent[first]);
  }
  std::ranges::stable_sort(loops, std::greater(), &Loop::cycles);
  return loops;
}

}  // namespace wavelens::analysis::waves
