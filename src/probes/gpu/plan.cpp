#include "probes/gpu/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace wavelens::gpu {

bool Plan::read(const char* text) {
  char* copy = text == nullptr ? nullptr : strdup(text);
  if (copy == nullptr) return false;
  char* end = copy + std::strlen(copy);
  std::replace(copy, end, '\n', '\0');
  lines_ = copy;
  end_ = end;
  return true;
}

bool Plan::has(std::string_view key) const {
  bool is_there = false;
  for_each(key, [&](const char*) { is_there = true; });
  return is_there;
}

uint64_t Plan::number(std::string_view key, uint64_t if_absent) const {
  uint64_t number = if_absent;
  for_each(key, [&](const char* value) { number = std::strtoull(value, nullptr, 10); });
  return number;
}

}  // namespace wavelens::gpu
