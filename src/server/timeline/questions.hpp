// Each writes the answer to the question of its name, as viewer/src/api/timeline.ts describes it.
#pragma once

#include "analysis/timeline/statistics.hpp"
#include "analysis/timeline/tiles.hpp"
#include "server/answers.hpp"

namespace wavelens::server {

constexpr size_t kBlockLanes = 64;

// From `level` and `index`.
analysis::timeline::TileAddress tile_address(const Question& question);

void write_layout(const Snapshot& snapshot, int finest_level, Json& json);
// Returns whether it is exact.
bool write_lane_tile(const Snapshot& snapshot, const analysis::timeline::Lane& lane,
                     analysis::timeline::TileAddress address, Json& json);
// Returns its stack, or 0.
model::StackId write_span_details(const Snapshot& snapshot, model::SpanId id, Json& json);
void write_bins(const model::Run& run, const analysis::timeline::SpanKind& kind,
                const analysis::timeline::Histogram& histogram, Json& json);

void write_tile(const Snapshot& snapshot, const Question& question, Json& json);
void write_dense(const Snapshot& snapshot, const Question& question, Json& json);
void write_arrows(const Snapshot& snapshot, const Question& question, Json& json);
void write_span(const Snapshot& snapshot, const Question& question, Json& json);
void write_stack(const Snapshot& snapshot, const Question& question, Json& json);
void write_extent(const Snapshot& snapshot, const Question& question, Json& json);
void write_histogram(const Snapshot& snapshot, const Question& question, Json& json);
void write_totals(const Snapshot& snapshot, const Question& question, Json& json);
void write_critical_path(const Snapshot& snapshot, const Question& question, Json& json);
void write_find(const Snapshot& snapshot, const Question& question, Json& json);

}  // namespace wavelens::server
