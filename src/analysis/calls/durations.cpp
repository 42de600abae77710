#include "analysis/calls/durations.hpp"

#include <bit>
#include <utility>

namespace wavelens::analysis {
namespace {

constexpr int kBits = Durations::kBits;

// The first two powers' worth of buckets hold one value each.
size_t bucket_of(int64_t duration) {
  const auto value = static_cast<uint64_t>(duration);
  const int shift = std::max(static_cast<int>(std::bit_width(value)) - kBits - 1, 0);
  return (static_cast<size_t>(shift) << kBits) + (value >> shift);
}

int64_t middle_of(size_t bucket) {
  const size_t shift = std::max<size_t>(bucket >> kBits, 1) - 1;
  const uint64_t lowest = (bucket - (shift << kBits)) << shift;
  return static_cast<int64_t>(lowest + (uint64_t{1} << shift) / 2);
}

}  // namespace

void Durations::add(int64_t duration) {
  model::add_to(sum_, duration);
  range_.include(duration);
  if (++count_ <= kMostExact) return values_.push_back(duration);
  if (count_ == kMostExact + 1) {
    first_bucket_ = bucket_of(range_.low);
    for (const int64_t earlier : std::exchange(values_, {})) add_to_bucket(earlier);
  }
  add_to_bucket(duration);
}

void Durations::add_to_bucket(int64_t duration) {
  const size_t bucket = bucket_of(duration);
  if (bucket < first_bucket_)
    values_.insert(values_.begin(), std::exchange(first_bucket_, bucket) - bucket, 0);
  if (bucket - first_bucket_ >= values_.size()) values_.resize(bucket - first_bucket_ + 1);
  ++values_[bucket - first_bucket_];
}

int64_t Durations::percentile(int percent) const {
  int64_t rank = std::max<int64_t>((count_ * percent + 99) / 100, 1);
  if (is_exact()) {
    std::vector<int64_t> values = values_;
    std::nth_element(values.begin(), values.begin() + rank - 1, values.end());
    return values[rank - 1];
  }
  size_t index = 0;
  for (; rank > values_[index]; ++index) rank -= values_[index];
  return std::clamp(middle_of(first_bucket_ + index), range_.low, range_.high);
}

}  // namespace wavelens::analysis
