#include "record/causal/cautions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "record/causal/trial.hpp"

namespace wavelens::record {
namespace {

using ring::ProgressPoint;

constexpr const char* kPairThem =
    "Give each wavelens_latency_begin one wavelens_latency_end of the same name, on every path.";

std::string option_for(const ProgressPoint& point) {
  std::string pattern = "^";
  for (const char letter : name_of(point)) {
    if (std::string_view("^$\\.*+?()[{|").find(letter) != std::string::npos) pattern += '\\';
    pattern += letter;
  }
  return "--point " + shell_quoted(pattern + "$");
}

// Empty if there is none.
std::string imbalance_of(const ProgressPoint& point) {
  const uint64_t begun = point.beginnings;
  const uint64_t ended = point.visits;
  if (point.kind != ProgressPoint::kLatency || begun == ended) return "";
  return fmt::format("{} of {} of '{}' {}", begun > ended ? begun - ended : ended - begun,
                     counted(std::max(begun, ended), "request"), name_of(point),
                     begun > ended ? "never ended" : "ended without beginning");
}

std::string coverage_caution(const ProgressPoint& point, int64_t percent, bool is_among_the_rarer) {
  if (is_among_the_rarer) {
    return fmt::format(
        " '{}' is reached too seldom for these experiments, which measured it over {}% of the run. To rank "
        "by it, give {}.",
        name_of(point), percent, option_for(point));
  }
  return fmt::format(
      " The experiments measured '{}' over only {}% of the run, and its gains hold only for that part. Make "
      "the run longer, or add --end-to-end to count start-up and long gaps between visits too.",
      name_of(point), percent);
}

}  // namespace

std::optional<Error> lack_of_pairs(const ring::Board& board, const NameFilter& choice) {
  std::string faults;
  for (const ProgressPoint& point : board.points) {
    if (chosen_point(point, choice).empty()) continue;
    if (point.kind != ProgressPoint::kLatency || (point.visits != 0 && point.beginnings != 0))
      return std::nullopt;
    faults += (faults.empty() ? "" : ", and ") + imbalance_of(point);
  }
  return faults.empty() ? std::nullopt : std::optional(Error(faults, kPairThem));
}

std::string point_cautions(const ring::Board& board, const NameFilter& choice, const Coverage& coverage,
                           int64_t run_ns) {
  const int64_t best_ns = std::ranges::max(coverage);
  std::string text;
  for (size_t i = 0; i < coverage.size(); ++i) {
    const ProgressPoint& point = board.points[i];
    if (chosen_point(point, choice).empty()) continue;
    if (const std::string imbalance = imbalance_of(point); !imbalance.empty()) {
      const bool may_be_cut_off = point.beginnings > point.visits;
      text += fmt::format(" {}, so its gains are wrong{}. {}", imbalance,
                          may_be_cut_off ? " unless the end of the run cut those off" : "", kPairThem);
    } else if (best_ns != 0 && 2 * coverage[i] < run_ns) {
      text += coverage_caution(point, 100 * coverage[i] / run_ns, 3 * coverage[i] < 2 * best_ns);
    }
  }
  return text;
}

std::string thread_cautions(const ring::Board& board) {
  constexpr uint64_t kMostTimePerShort = 10;
  if (board.short_threads_ns <= board.sampled_ns / kMostTimePerShort) return "";
  return fmt::format(
      " Much of the work was in threads that ran for less than {} samples each, which makes the gains of "
      "their code less sure. Raise -F.",
      ring::Board::kFewPeriods);
}

}  // namespace wavelens::record
