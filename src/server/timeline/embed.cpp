#include "server/timeline/embed.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analysis/render/wording.hpp"
#include "analysis/timeline/span_groups.hpp"
#include "analysis/timeline/spans.hpp"
#include "analysis/timeline/weightiest.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

namespace timeline = analysis::timeline;
using analysis::render::grouped;
using timeline::TileAddress;

// Answers that are added together or not at all.
class Draft {
 public:
  void add(const Question& question, const std::function<void(Json&)>& write_fields) {
    Json json;
    json.object([&] { write_fields(json); });
    answers_.emplace_back(question, json.take());
    bytes_ += question.key().size() + answers_.back().second.size();
  }

  size_t bytes() const { return bytes_; }
  void add_to(Embedding& embedding) const {
    for (const auto& [question, json] : answers_) embedding.add(question, json);
  }

 private:
  std::vector<std::pair<Question, std::string>> answers_;
  size_t bytes_ = 0;
};

Question asked(const char* name, TileAddress address) {
  return Question{name}.with("level", address.level).with("index", address.index);
}

std::string column_width(int level) {
  return human_duration(int64_t{1} << (level + timeline::kColumnBucketBits));
}

// Each public step stops when the embedding has grown to its `limit`.
class TimelineEmbedder {
 public:
  TimelineEmbedder(const Snapshot& snapshot, Embedding& embedding)
      : snapshot_(snapshot), index_(snapshot.timeline), embedding_(embedding) {}

  void add_tiles(size_t limit) {
    const auto add_tile = [&](int64_t lane, TileAddress address, Draft& draft) {
      bool is_exact = false;
      draft.add(asked("tile", address).with("lane", lane), [&](Json& json) {
        is_exact = write_lane_tile(snapshot_, index_.lanes[lane], address, json);
      });
      return is_exact;
    };
    const Reach reach = add_levels(index_.lanes.size(), limit, add_tile);
    Draft layout;
    layout.add({"layout"}, [&](Json& json) { write_layout(snapshot_, reach.level, json); });
    layout.add_to(embedding_);
    if (reach.is_complete) return;
    embedding_.note(
        fmt::format("The timeline merges spans and readings that are closer together than {}, and samples "
                    "closer than {}.",
                    human_duration(int64_t{1} << reach.level), column_width(reach.level)));
  }

  void add_dense_rows(size_t limit) {
    constexpr int64_t kMostDepths = 24;
    constexpr int64_t kFirstShownDepth = 5;  // as in viewer/src/timeline/dense/depth.ts
    size_t lanes = 0;
    int64_t deepest = 0;
    for (const timeline::Lane& lane : index_.lanes) {
      if (lane.kind != timeline::LaneKind::kStacks) continue;
      ++lanes;
      deepest = std::max<int64_t>(deepest, lane.depth);
    }
    if (lanes == 0) return;
    std::vector<int64_t> depths(std::min(deepest, kMostDepths));
    std::iota(depths.begin(), depths.end(), 0);
    std::stable_partition(depths.begin(), depths.end(),
                          [&](int64_t depth) { return depth == std::min(kFirstShownDepth, deepest - 1); });
    size_t added = 0;
    int level = 0;
    for (; added < depths.size() && (added == 0 || room(limit) > 0); ++added) {
      const size_t share = room(limit) / (depths.size() - added);
      level = std::max(level, add_dense_depth(lanes, depths[added], embedding_.bytes() + share));
    }
    embedding_.note(
        fmt::format("Dense mode has {} of {}, and merges samples that are closer together than {}.", added,
                    counted(deepest, "stack depth"), column_width(level)));
  }

  void add_arrows(size_t limit) {
    const auto add_tile = [&](int64_t, TileAddress address, Draft& draft) {
      const Question question = asked("arrows", address);
      draft.add(question, [&](Json& json) { write_arrows(snapshot_, question, json); });
      return timeline::arrows_in(index_, address.times()).has_value();
    };
    const Reach reach = add_levels(1, limit, add_tile);
    if (reach.is_complete) return;
    embedding_.note(fmt::format("Arrows are left out where more than {} end within {}.",
                                timeline::kMostArrows,
                                human_duration(TileAddress{reach.level}.times().length())));
  }

  void add_histograms(size_t limit) {
    constexpr size_t kUsualBytes = 600;
    const auto group_of = [&](size_t kind) {
      return timeline::group_of(snapshot_.run.strings[index_.kinds[kind].category]);
    };
    std::vector<size_t> kinds(index_.kinds.size());
    std::iota(kinds.begin(), kinds.end(), 0);
    std::erase_if(kinds, [&](size_t kind) { return !group_of(kind); });
    const size_t count = kinds.size();
    std::stable_sort(kinds.begin(), kinds.end(),
                     [&](size_t a, size_t b) { return index_.kinds[a].total > index_.kinds[b].total; });
    kinds.resize(std::min(kinds.size(), room(limit) / kUsualBytes));
    const std::vector<timeline::Histogram> histograms = timeline::histograms(snapshot_.run, index_, kinds);
    size_t added = 0;
    for (; added < kinds.size() && room(limit) > 0; ++added) {
      const timeline::SpanKind& kind = index_.kinds[kinds[added]];
      Draft draft;
      draft.add(Question{"histogram"}
                    .with("group", valid_utf8(group_of(kinds[added]).value_or(timeline::SpanGroup()).name))
                    .with("name", valid_utf8(snapshot_.run.strings[kind.name])),
                [&](Json& json) { write_bins(snapshot_.run, kind, histograms[added], json); });
      draft.add_to(embedding_);
    }
    note_thinning("Histograms", added, count, "names of spans, those with the most time");
  }

  void add_stacks(size_t limit) {
    const std::vector<model::StackId> stacks = timeline::heaviest_stacks(snapshot_.run);
    size_t added = 0;
    for (; added < stacks.size() && room(limit) > 0; ++added)
      embedding_.add(Question{"stack"}.with("id", stacks[added]));
    note_thinning("Details", added, stacks.size(), "sampled call paths, those with the most time");
  }

  // Reading them by length would decode a segment for each, so they are chosen first and read in order.
  void add_spans(size_t limit) {
    constexpr size_t kFirstRound = 64;
    constexpr size_t kFewestBytes = 128;
    std::vector<model::SpanId> spans = timeline::longest_spans(index_, room(limit) / kFewestBytes);
    Progress progress("embedding spans");
    const size_t start = embedding_.bytes();
    size_t added = 0;
    for (size_t round = kFirstRound; round > 0 && added < spans.size();) {
      const auto chosen = std::span(spans).subspan(added, std::min(round, spans.size() - added));
      std::sort(chosen.begin(), chosen.end());
      for (const model::SpanId id : chosen) {
        progress.update(std::min(embedding_.bytes(), limit) - start, limit - start);
        add_span(id);
      }
      added += chosen.size();
      const size_t fitting = room(limit) / ((embedding_.bytes() - start) / added + 1);
      round = fitting < added / 8 ? 0 : std::min(fitting, 16 * added);
    }
    size_t count = 0;
    for (const timeline::Lane& lane : index_.lanes)
      count += lane.kind == timeline::LaneKind::kSpans ? lane.count : 0;
    note_thinning("Details", added, count, "spans, the longest");
  }

 private:
  // Returns whether the tile needs no finer ones. Its owner is a lane, or a block of them.
  using AddTile = std::function<bool(int64_t owner, TileAddress, Draft&)>;
  using Tiles = std::vector<std::pair<int64_t, TileAddress>>;

  struct Reach {
    int level = 0;  // the finest that was added
    bool is_complete = false;
  };

  size_t room(size_t limit) const { return limit - std::min(limit, embedding_.bytes()); }

  void add_span(model::SpanId id) {
    model::StackId stack = 0;
    Draft draft;
    draft.add(Question{"span"}.with("id", id),
              [&](Json& json) { stack = write_span_details(snapshot_, id, json); });
    draft.add_to(embedding_);
    if (stack != 0) embedding_.add(Question{"stack"}.with("id", stack));
  }

  void add_within_run(int64_t owner, TileAddress first, int64_t last_index, Tiles& tiles) const {
    const int level = first.level;
    for (int64_t index = std::max(first.index, TileAddress::at(level, index_.times.start).index);
         index <= std::min(last_index, TileAddress::at(level, index_.times.end).index); ++index)
      tiles.push_back({owner, {level, index}});
  }

  // Whole levels, from the coarsest.
  Reach add_levels(size_t owners, size_t limit, const AddTile& add_tile) {
    const int coarsest = timeline::coarsest_level(index_);
    Tiles tiles;
    for (size_t owner = 0; owner < owners; ++owner)
      add_within_run(static_cast<int64_t>(owner), {coarsest, INT64_MIN}, INT64_MAX, tiles);
    Progress progress("embedding the timeline");
    for (int level = coarsest;; --level) {
      Draft draft;
      Tiles finer;
      for (const auto& [owner, address] : tiles) {
        progress.update(std::min(embedding_.bytes() + draft.bytes(), limit), limit);
        if (!add_tile(owner, address, draft) && level > 0)
          add_within_run(owner, {level - 1, 2 * address.index}, 2 * address.index + 1, finer);
        if (level != coarsest && draft.bytes() > room(limit)) return {level + 1, false};
      }
      draft.add_to(embedding_);
      if (finer.empty()) return {level, true};
      tiles = std::move(finer);
    }
  }

  // Returns the finest level.
  int add_dense_depth(size_t lanes, int64_t depth, size_t limit) {
    constexpr int kMostFinerLevels = 4;
    const auto add_block = [&](int64_t block, TileAddress address, Draft& draft) {
      const Question question = asked("dense", address).with("block", block).with("depth", depth);
      draft.add(question, [&](Json& json) { write_dense(snapshot_, question, json); });
      return address.level + kMostFinerLevels == timeline::coarsest_level(index_);
    };
    return add_levels((lanes + kBlockLanes - 1) / kBlockLanes, limit, add_block).level;
  }

  void note_thinning(std::string_view what, size_t added, size_t count, std::string_view of) {
    if (added == count) return;
    embedding_.note(fmt::format("{} are there for {} of {} {}.", what, grouped(static_cast<int64_t>(added)),
                                grouped(static_cast<int64_t>(count)), of));
  }

  const Snapshot& snapshot_;
  const timeline::Timeline& index_;
  Embedding& embedding_;
};

}  // namespace

void embed_timeline(const Snapshot& snapshot, Embedding& embedding, size_t budget_bytes) {
  embedding.add({"totals"});
  embedding.add({"critical_path"});
  const size_t end = embedding.bytes() + budget_bytes;
  TimelineEmbedder embedder(snapshot, embedding);
  embedder.add_histograms(embedding.bytes() + budget_bytes / 6);
  // What one step leaves of its share goes to the next.
  const auto until_percent = [end, start = std::min(embedding.bytes(), end)](size_t percent) {
    return start + (end - start) / 100 * percent;
  };
  embedder.add_dense_rows(until_percent(8));
  embedder.add_arrows(until_percent(20));
  embedder.add_tiles(until_percent(70));
  embedder.add_stacks(until_percent(82));
  embedder.add_spans(until_percent(100));
}

}  // namespace wavelens::server
