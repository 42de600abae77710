#include <algorithm>
#include <map>

#include "analysis/explain/explanation.hpp"
#include "analysis/explain/study.hpp"
#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

constexpr int64_t kMostExact = 4000;
constexpr int64_t kColumns = 2000;

const std::vector<PathStretch>& path_of(const Snapshot& snapshot) {
  if (!snapshot.critical_path) {
    const analysis::explain::Study study(
        snapshot.run, analysis::explain::excerpt_of(snapshot.run, model::TimeRange::all()));
    std::vector<PathStretch>& path = snapshot.critical_path.emplace();
    path.reserve(study.path.size());
    for (const auto& stretch : study.path) path.push_back({stretch.start, stretch.end, stretch.track});
  }
  return *snapshot.critical_path;
}

// Each column goes to the track that has most of it.
std::vector<PathStretch> thinned(std::span<const PathStretch> path, const analysis::Interval& time) {
  const int64_t width = time.length() / kColumns + 1;
  std::vector<PathStretch> columns;
  auto next = path.begin();
  for (int64_t start = time.start; start < time.end; start += width) {
    const analysis::Interval column{start, std::min(start + width, time.end)};
    std::map<model::TrackId, int64_t> shares;
    for (; next != path.end() && next->start < column.end; ++next) {
      shares[next->track] += column.within({next->start, next->end}).length();
      if (next->end > column.end) break;
    }
    if (shares.empty()) continue;
    const model::TrackId track =
        std::ranges::max_element(shares, {}, [](const auto& share) { return share.second; })->first;
    if (columns.empty() || columns.back().track != track) columns.push_back({column.start, 0, track});
    columns.back().end = column.end;
  }
  return columns;
}

}  // namespace

void write_critical_path(const Snapshot& snapshot, const Question& question, Json& json) {
  const std::vector<PathStretch>& whole = path_of(snapshot);
  const int64_t from = question.optional_number("from").value_or(INT64_MIN);
  const int64_t to = question.optional_number("to").value_or(INT64_MAX);
  const auto first = std::ranges::upper_bound(whole, from, {}, &PathStretch::end);
  std::vector<PathStretch> path(first,
                                std::ranges::lower_bound(first, whole.end(), to, {}, &PathStretch::start));
  const bool is_exact = std::ssize(path) <= kMostExact;
  if (!is_exact) path = thinned(path, {std::max(from, path.front().start), std::min(to, path.back().end)});
  json.field("is_exact", is_exact);
  if (!whole.empty()) json.field("extent", [&] { json.tuple(whole.front().start, whole.back().end); });
  json.list("stretches", path,
            [&](const PathStretch& each) { json.tuple(each.track, each.start, each.end); });
}

}  // namespace wavelens::server
