#include "record/retention.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "format/directory.hpp"

namespace wavelens::record {
namespace {

constexpr int64_t kPartsKept = 4;              // so up to a quarter more than was asked for is on the disk
constexpr int64_t kLongestStep = 2 * kSecond;  // a longer time with nothing to write was a pause

}  // namespace

std::string Retention::part_for(const std::string& stream, int64_t now_ns, bool is_of_process) {
  if (generations_.empty()) generations_.push_back({1, 0, 0, now_ns});
  const Generation& last = generations_.back();
  const int64_t age_ns = last.last_age_ns + std::min(now_ns - last.last_ns, kLongestStep);
  if (age_ns - last.first_age_ns >= kept_ns_ / kPartsKept) generations_.push_back({last.number + 1, age_ns});
  Generation& current = generations_.back();
  current.last_age_ns = age_ns;
  current.last_ns = now_ns;
  covered_until_ns_ = std::max(covered_until_ns_, is_of_process ? now_ns : now_ns - kSecond);
  current.covered_until_ns = covered_until_ns_;

  for (; age_ns - generations_.front().last_age_ns > kept_ns_; generations_.pop_front()) {
    doomed_.merge(generations_.front().files);
    discarded_until_ns_ = generations_.front().covered_until_ns;
  }
  return *current.files.insert(format::part_path(stream, current.number)).first;
}

void Retention::discard() {
  for (const std::string& file : doomed_) unlink(file.c_str());
  doomed_.clear();
}

}  // namespace wavelens::record
