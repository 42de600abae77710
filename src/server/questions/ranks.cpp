// The pictures of a job: who sent to whom, in what sizes, and who waited.

#include "analysis/parallel/traffic.hpp"
#include "analysis/parallel/waits.hpp"
#include "server/questions/questions.hpp"

namespace wavelens::server {
namespace {

using analysis::Traffic;
using analysis::Volume;

// It covers only the ranks that took part, so selecting some of them is a way to zoom in.
void write_matrix(const Traffic& traffic, Json& json) {
  constexpr int64_t kMostCells = 128;
  model::Range<int64_t> ranks;
  for (const Traffic::Pair& pair : traffic.pairs) {
    ranks.include(pair.from);
    ranks.include(pair.to);
  }
  if (ranks.empty()) ranks = {0, 0};
  const int64_t step = (ranks.high - ranks.low) / kMostCells + 1;
  std::map<std::pair<int64_t, int64_t>, Volume> cells;
  for (const auto& [from, to, volume] : traffic.pairs)
    cells[{(from - ranks.low) / step, (to - ranks.low) / step}].add(volume);
  json.field("first_rank", ranks.low);
  json.field("last_rank", ranks.high);
  json.field("ranks_per_cell", step);
  json.list("cells", cells, [&](const auto& cell) {
    json.tuple(cell.first.first, cell.first.second, cell.second.bytes, cell.second.messages);
  });
}

void write_sizes(const Traffic& traffic, Json& json) {
  json.list("sizes", traffic.by_size, [&](const Volume& volume) {
    if (volume.messages != 0) json.tuple(&volume - traffic.by_size.data(), volume.bytes, volume.messages);
  });
}

void write_waits(const analysis::Selection& selection, Json& json) {
  const model::Run& run = selection.run();
  std::map<int32_t, std::pair<int64_t, int64_t>> by_rank;
  for (model::TrackId track = 0; track < run.tracks.size(); ++track) {
    if (selection.has_track(track)) by_rank[run.process_of(track).rank];
  }
  for_each_wait(selection, [&](const analysis::Wait& wait) {
    if (has_waiter(selection, wait))
      model::add_to(by_rank[run.process_of(wait.track).rank].first, wait.match.waited);
    if (has_cause(selection, wait))
      model::add_to(by_rank[run.process_of(wait.match.other_track).rank].second, wait.match.waited);
  });
  by_rank.erase(-1);
  json.list("waits", by_rank,
            [&](const auto& row) { json.tuple(row.first, row.second.first, row.second.second); });
}

}  // namespace

void write_ranks(const Snapshot& snapshot, const Question& question, Json& json) {
  const analysis::Selection selection(snapshot.run, question.filter(snapshot.run));
  const Traffic traffic = traffic_of(selection);
  write_matrix(traffic, json);
  write_sizes(traffic, json);
  write_waits(selection, json);
}

}  // namespace wavelens::server
