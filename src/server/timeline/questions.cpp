#include "server/timeline/questions.hpp"

namespace wavelens::server {
namespace {

void write_whole_layout(const Snapshot& snapshot, const Question&, Json& json) {
  write_layout(snapshot, 0, json);
}

}  // namespace

analysis::timeline::TileAddress tile_address(const Question& question) {
  using analysis::timeline::kCoarsestLevel;
  const auto level = static_cast<int>(question.number("level", 0, kCoarsestLevel));
  const int64_t furthest = int64_t{1} << (kCoarsestLevel - level);
  return {level, question.number("index", -furthest, furthest - 1)};
}

std::span<const QuestionKind> timeline_questions() {
  static constexpr QuestionKind kKinds[] = {
      {"layout", write_whole_layout, false},
      {"tile", write_tile, false},
      {"dense", write_dense, false},
      {"arrows", write_arrows, false},
      {"stack", write_stack, false},
      {"span", write_span, true},
      {"extent", write_extent, false},
      {"histogram", write_histogram, false},
      {"totals", write_totals, true},
      {"find", write_find, true},
      {"critical_path", write_critical_path, true},
  };
  return kKinds;
}

}  // namespace wavelens::server
