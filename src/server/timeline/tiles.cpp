#include <tsl/robin_map.h>

#include <cmath>

#include "base/hash.hpp"
#include "server/functions.hpp"
#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;
using timeline::Lane;
using timeline::LaneKind;
using timeline::TileAddress;

const char* name_of(LaneKind kind) {
  return kind == LaneKind::kSpans ? "spans" : kind == LaneKind::kStacks ? "stacks" : "counter";
}

// The call tree of one tile, in which a function's lines are not told apart.
class TileNodes {
 public:
  TileNodes(const model::Run& run, FunctionList& functions) : run_(run), functions_(functions) {}

  int64_t place_of(model::StackId stack) {
    std::vector<model::StackId> unknown;
    for (; !by_stack_.contains(stack); stack = run_.paths.nodes[stack].parent) unknown.push_back(stack);
    int64_t place = by_stack_[stack];
    for (auto next = unknown.rbegin(); next != unknown.rend(); ++next) {
      const size_t function = functions_.place_of(run_.paths.nodes[*next].frame);
      const auto [entry, is_new] =
          by_parent_and_function_.try_emplace((place + 1) << 32 | function, nodes_.size());
      if (is_new) nodes_.emplace_back(place, function);
      by_stack_[*next] = place = entry->second;
    }
    return place;
  }

  void write(Json& json) const {
    json.list("nodes", nodes_, [&](const auto& node) { json.tuple(node.first, node.second); });
  }

 private:
  const model::Run& run_;
  FunctionList& functions_;
  std::vector<std::pair<int64_t, size_t>> nodes_;
  tsl::robin_map<uint64_t, int64_t, MixedHash> by_stack_{{0, -1}};
  tsl::robin_map<uint64_t, int64_t, MixedHash> by_parent_and_function_;
};

bool write_spans(const Snapshot& snapshot, const Lane& lane, TileAddress address, Json& json) {
  const auto tile = timeline::spans_tile(snapshot.timeline, lane, address);
  std::vector<std::string_view> names;
  tsl::robin_map<uint64_t, size_t, MixedHash> places;
  json.list("boxes", tile.parts, [&](const timeline::Box& box) {
    const model::StringId name = snapshot.timeline.kind_of(box.spans.longest).name;
    const auto [place, is_new] = places.try_emplace(name, names.size());
    if (is_new) names.push_back(snapshot.run.strings[name]);
    json.tuple(box.spans.ts, box.spans.end - box.spans.ts, box.row, place->second, box.spans.longest.id(),
               box.count);
  });
  json.list("names", names);
  return tile.is_exact;
}

bool write_stacks(const Snapshot& snapshot, const Lane& lane, TileAddress address, Json& json) {
  const auto tile = timeline::stacks_tile(snapshot.run, snapshot.timeline, lane, address);
  FunctionList functions(snapshot.run);
  TileNodes nodes(snapshot.run, functions);
  json.list("columns", tile.parts, [&](const timeline::Column& column) {
    json.tuple(column.times.start, column.times.end, nodes.place_of(column.stack),
               static_cast<int>(column.state), column.stack);
  });
  nodes.write(json);
  functions.write(json);
  return tile.is_exact;
}

bool write_counter(const Snapshot& snapshot, const Lane& lane, TileAddress address, Json& json) {
  const auto tile = timeline::counter_tile(snapshot.timeline, lane, address);
  json.list("points", tile.parts, [&](const timeline::CounterBlock& point) {
    json.tuple(point.ts, point.min, point.max, point.last);
  });
  json.field("end", tile.parts.empty() ? address.times().start : tile.parts.back().end);
  return tile.is_exact;
}

// Depth 0 is the root's.
model::FrameId frame_at(const model::CallPaths& paths, model::StackId stack, int64_t depth) {
  while (paths.nodes[stack].length - 1 > depth) stack = paths.nodes[stack].parent;
  return paths.nodes[stack].frame;
}

void write_dense_row(const model::Run& run, const std::vector<timeline::Column>& columns, int64_t depth,
                     FunctionList& functions, Json& json) {
  std::vector<std::pair<int64_t, int>> cells;  // function and state
  model::StackId stack = 0;
  int64_t function = -1;
  for (const timeline::Column& column : columns) {
    if (std::exchange(stack, column.stack) != column.stack)
      function =
          stack == 0 ? -1 : static_cast<int64_t>(functions.place_of(frame_at(run.paths, stack, depth)));
    cells.emplace_back(function, static_cast<int>(column.state));
  }
  json.array([&] {
    for (auto first = cells.begin(); first != cells.end();) {
      const auto last = std::find_if(first, cells.end(), [&](const auto& cell) { return cell != *first; });
      json.value(last - first);
      json.value(first->first);
      json.value(first->second);
      first = last;
    }
  });
}

}  // namespace

void write_layout(const Snapshot& snapshot, int finest_level, Json& json) {
  const timeline::Timeline& index = snapshot.timeline;
  json.field("start", index.times.start);
  json.field("end", index.times.end);
  json.objects("lanes", index.lanes, [&](const Lane& lane) {
    json.field("track", lane.track);
    json.field("kind", name_of(lane.kind));
    json.field("name", lane.name);
    json.field("depth", lane.depth);
    json.field("count", lane.count);
    json.field("busy", lane.busy);
    if (lane.kind != LaneKind::kCounter) return;
    json.field("unit", lane.unit);
    json.field("min", lane.min);
    json.field("max", lane.max);
  });
  const auto write_rounded = [&](double mean) { json.value(std::round(mean * 1000) / 1000); };
  json.list("cpu", index.cpu, write_rounded);
  json.list("gpu", index.gpu, write_rounded);
  json.field("finest_level", finest_level);
  json.field("coarsest_level", timeline::coarsest_level(index));
}

bool write_lane_tile(const Snapshot& snapshot, const Lane& lane, TileAddress address, Json& json) {
  json.field("kind", name_of(lane.kind));
  const auto write = lane.kind == LaneKind::kSpans    ? write_spans
                     : lane.kind == LaneKind::kStacks ? write_stacks
                                                      : write_counter;
  const bool is_exact = write(snapshot, lane, address, json);
  json.field("is_exact", is_exact);
  return is_exact;
}

void write_tile(const Snapshot& snapshot, const Question& question, Json& json) {
  const std::vector<Lane>& lanes = snapshot.timeline.lanes;
  write_lane_tile(snapshot, lanes[question.number("lane", 0, std::ssize(lanes) - 1)], tile_address(question),
                  json);
}

void write_dense(const Snapshot& snapshot, const Question& question, Json& json) {
  std::vector<const Lane*> lanes;
  for (const Lane& lane : snapshot.timeline.lanes) {
    if (lane.kind == LaneKind::kStacks) lanes.push_back(&lane);
  }
  const auto last_block = static_cast<int64_t>((std::max<size_t>(lanes.size(), 1) - 1) / kBlockLanes);
  const size_t first = question.number("block", 0, last_block) * kBlockLanes;
  const int64_t depth = question.number("depth", 0);
  const TileAddress address = tile_address(question);
  FunctionList functions(snapshot.run);
  const auto block = std::span(lanes).subspan(first, std::min(kBlockLanes, lanes.size() - first));
  json.list("rows", block, [&](const Lane* lane) {
    write_dense_row(snapshot.run, timeline::even_columns(snapshot.run, snapshot.timeline, *lane, address),
                    depth, functions, json);
  });
  functions.write(json);
}

}  // namespace wavelens::server
