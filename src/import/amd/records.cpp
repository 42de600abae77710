#include "import/amd/records.hpp"

#include <iterator>

namespace wavelens::importers::amd {
namespace {

bool by_name(const Counter& a, const Counter& b) {
  return a.name < b.name;
}

}  // namespace

const std::vector<Counter>& Counters::summed() {
  if (list_.size() < 2) return list_;
  std::stable_sort(list_.begin(), list_.end(), by_name);
  for (const Counter& counter : std::exchange(list_, {})) add(counter.name, counter.value);
  return list_;
}

void Counters::complete_from(Counters& other) {
  const std::vector<Counter>& ours = summed();
  const std::vector<Counter>& theirs = other.summed();
  std::vector<Counter> both;
  std::set_union(ours.begin(), ours.end(), theirs.begin(), theirs.end(), std::back_inserter(both), by_name);
  list_ = std::move(both);
}

}  // namespace wavelens::importers::amd
