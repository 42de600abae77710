// How much something changed between two sets of runs, and whether chance could have done that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wavelens::analysis::diff {

// In one run. The variance is what sampling alone gives it, and 0 for what was measured whole.
struct Amount {
  double value = 0;
  double variance = 0;

  void add(const Amount& other) {
    value += other.value;
    variance += other.variance;
  }
};

// Over the runs of one side.
struct Series {
  double sum = 0;
  double squares = 0;
  double variance = 0;
  uint32_t present = 0;  // in how many

  // Once for each run.
  void add(const Amount& amount);
};

enum class Verdict : uint8_t { kMore, kLess, kSame, kNoise };

// "more", "less", "same" or "noise"
std::string_view name_of(Verdict verdict);

struct Change {
  double before = 0;  // means
  double after = 0;
  std::optional<double> margin;  // of the difference; empty if neither sampling nor repeated runs tell it

  double difference() const { return after - before; }
  std::optional<double> percent() const;
  Verdict verdict() const;
  bool is_real() const { return verdict() < Verdict::kSame; }
};

// Judges the rows of one list. Among many, some stray far by chance, so the margins widen with their number.
class Judge {
 public:
  explicit Judge(size_t rows);

  // A run in which a series is not present counts as 0.
  Change compare(const Series& before, size_t runs_before, const Series& after, size_t runs_after) const;

 private:
  double errors_;  // how many standard errors of sampling a change must be
};

}  // namespace wavelens::analysis::diff
