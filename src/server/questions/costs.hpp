// What the questions about call trees share.
#pragma once

#include <list>
#include <optional>

#include "analysis/views/node_groups.hpp"
#include "analysis/views/spread.hpp"
#include "server/answers.hpp"
#include "server/functions.hpp"

namespace wavelens::server {

// Keeps the latest profiles and trees, as people ask many questions of one selection.
class RecentCosts {
 public:
  struct Entry {
    Entry(const model::Run& run, const analysis::Filter& filter, std::string metric_text)
        : selection(run, filter), metric(std::move(metric_text)), costs(selection, metric) {}

    analysis::Selection selection;
    std::string metric;
    analysis::Costs costs;
    analysis::Spread spread{selection, costs};
    analysis::Reshaping reshaping;  // of the trees
    std::optional<analysis::CostTrees> by_function;
    std::optional<analysis::CostTrees> by_line;
  };

  // It lasts until the next is asked for.
  Entry& find(const model::Run& run, const Question& question);

 private:
  std::list<Entry> entries_;  // the latest first
};

std::string metric_of(const Question& question);
analysis::Reshaping reshaping_of(const model::Run& run, const Question& question);

// Writes rows of the tree that a question's scope, metric and reshaping give.
class CostWriter {
 public:
  enum class Keys { kFunctions, kLines };

  CostWriter(const Snapshot& snapshot, const Question& question, Keys keys, Json& json);

  const analysis::CallTree& tree() const { return trees_.ranking(); }
  size_t place_of(model::FrameId frame) { return functions_.place_of(frame); }
  std::map<model::TrackId, std::vector<analysis::NodeSums>> spread_of(std::span<const uint32_t> nodes) {
    return entry_.spread.of(trees_, nodes);
  }

  // One for each operand.
  std::vector<analysis::NodeSums> sums_of(std::span<const uint32_t> nodes) const;
  // The metric's or the formula's.
  analysis::Value main_value(const std::vector<analysis::NodeSums>& sums,
                             int64_t analysis::NodeSums::*which) const;
  // Goes on with an array: the inclusive and the exclusive value of each measure.
  void write_values(const std::vector<analysis::NodeSums>& sums);
  // A field of `FunctionRow`s.
  void write_groups(std::string_view name, std::span<const analysis::NodeGroup> groups);
  // Writes the fields of `Measured`.
  void finish();

 private:
  RecentCosts::Entry& entry_;
  const analysis::CostTrees& trees_;
  FunctionList functions_;
  Json& json_;
};

}  // namespace wavelens::server
