#include "analysis/diff/change.hpp"

#include <algorithm>
#include <cmath>

namespace wavelens::analysis::diff {
namespace {

constexpr double kChance = 0.01;

// The z that a normal variable exceeds, on either side, with that chance.
double normal_quantile(double chance) {
  double low = 0;
  double high = 10;
  for (int step = 0; step < 40; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::sqrt(2)) > chance ? low : high) = middle;
  }
  return high;
}

// Student's t for kChance. Beyond the table, the first terms of its series are within 0.5%.
double student_quantile(double freedom) {
  constexpr double kFew[] = {63.66, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250};
  const auto whole = static_cast<size_t>(std::max(freedom, 1.0));
  return whole <= std::size(kFew) ? kFew[whole - 1] : 2.576 + 4.92 / freedom + 10.1 / (freedom * freedom);
}

double sum_of_squared_distances(const Series& series, double runs) {
  return std::max(series.squares - series.sum * series.sum / runs, 0.0);
}

}  // namespace

void Series::add(const Amount& amount) {
  sum += amount.value;
  squares += amount.value * amount.value;
  variance += amount.variance;
  ++present;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"more", "less", "same", "noise"};
  return kNames[static_cast<size_t>(verdict)];
}

std::optional<double> Change::percent() const {
  return before > 0 ? std::optional(100 * difference() / before) : std::nullopt;
}

Verdict Change::verdict() const {
  constexpr double kRounding = 1e-12;
  if (std::abs(difference()) <= kRounding * std::abs(before)) return Verdict::kSame;
  if (std::abs(difference()) <= margin.value_or(0)) return Verdict::kNoise;
  return after > before ? Verdict::kMore : Verdict::kLess;
}

Judge::Judge(size_t rows)
    : errors_(normal_quantile(kChance / static_cast<double>(std::max<size_t>(rows, 1)))) {}

// The spread between runs includes that of sampling, but a few runs may agree by luck. So the wider counts.
Change Judge::compare(const Series& before, size_t runs_before, const Series& after,
                      size_t runs_after) const {
  const auto first = static_cast<double>(runs_before);
  const auto second = static_cast<double>(runs_after);
  Change change{before.sum / first, after.sum / second};
  const double of_sampling = before.variance / (first * first) + after.variance / (second * second);
  if (of_sampling > 0) change.margin = errors_ * std::sqrt(of_sampling);
  if (const double freedom = first + second - 2; freedom > 0) {
    const double pooled =
        (sum_of_squared_distances(before, first) + sum_of_squared_distances(after, second)) / freedom;
    const double of_runs = student_quantile(freedom) * std::sqrt(pooled / first + pooled / second);
    change.margin = std::max(change.margin.value_or(0), of_runs);
  }
  return change;
}

}  // namespace wavelens::analysis::diff
