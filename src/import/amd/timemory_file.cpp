#include "import/amd/timemory_file.hpp"

#include "base/text.hpp"

namespace wavelens::importers::amd {
namespace {

// In a list a name is drawn as "|RANK|THREAD>>>   |_name", where either number may be absent.
void take_drawn_name(std::string_view drawn, TimemoryNode& node) {
  constexpr std::string_view kArrow = ">>>";
  constexpr std::string_view kBranch = "|_";
  if (const size_t arrow = drawn.find_first_not_of("|0123456789: ");
      arrow != std::string_view::npos && drawn.substr(arrow).starts_with(kArrow)) {
    node.thread = scaled_integer(trimmed(split(drawn.substr(0, arrow), '|').back())).value_or(0);
    drawn = trimmed(drawn.substr(arrow + kArrow.size()));
  }
  node.name = drawn.substr(drawn.starts_with(kBranch) ? kBranch.size() : 0);
}

// "value" is in the component's own unit, and "repr_data" in the file's.
void read_entry(JsonReader& json, TimemoryNode& node) {
  json.members([&](std::string_view key) {
    if (key == "laps") {
      node.laps = json.integer().value_or(0);
    } else if (key == "repr_data") {
      node.value = json.number();
    }
  });
}

int64_t first_number(JsonReader& json) {
  if (json.peek() != '[') return json.integer().value_or(0);
  std::optional<int64_t> first;
  json.elements([&] {
    if (!first) first = json.integer();
  });
  return first.value_or(0);
}

void read_node(JsonReader& json, TimemoryNode& node, int64_t& pid) {
  json.members([&](std::string_view key) {
    if (key == "prefix") {
      take_drawn_name(json.text(), node);
    } else if (key == "depth") {
      node.depth = json.integer().value_or(0);
    } else if (key == "entry") {
      read_entry(json, node);
    } else if (key == "inclusive") {
      read_node(json, node, pid);
    } else if (key == "tid") {
      node.thread = first_number(json);
    } else if (key == "pid") {
      pid = first_number(json);
    }
  });
}

// JsonReader bounds the depth.
void read_tree(JsonReader& json, int64_t depth, TimemoryRank& rank) {
  const size_t place = rank.tree.size();
  rank.tree.push_back({.depth = depth, .value = 0});
  json.members([&](std::string_view key) {
    if (key == "children") return json.elements([&] { read_tree(json, depth + 1, rank); });
    if (key != "node") return;
    TimemoryNode node;
    read_node(json, node, rank.pid);
    node.depth = depth;
    rank.tree[place] = std::move(node);
  });
}

void read_list(JsonReader& json, TimemoryRank& rank) {
  json.members([&](std::string_view key) {
    if (key == "rank") {
      rank.rank = json.integer().value_or(-1);
    } else if (key == "graph") {
      json.elements([&] {
        TimemoryNode node;
        read_node(json, node, rank.pid);
        rank.list.push_back(std::move(node));
      });
    }
  });
}

void read_ranks(JsonReader& json, TimemoryMetric& metric, bool are_trees) {
  size_t count = 0;
  json.elements([&] {
    if (count == metric.ranks.size()) metric.ranks.push_back({static_cast<int64_t>(count)});
    TimemoryRank& rank = metric.ranks[count++];
    if (!are_trees) return read_list(json, rank);
    json.elements([&] { read_tree(json, 0, rank); });
    rank.is_tree_whole = !rank.tree.empty();
  });
}

void read_metric(JsonReader& json, TimemoryMetric& metric) {
  json.members([&](std::string_view key) {
    if (key == "unit_repr") {
      metric.unit = json.text();
    } else if (key == "unit_value") {
      metric.unit_value = json.number().value_or(1);
    } else if (key == "mpi_size" || key == "num_ranks") {
      metric.has_ranks |= json.integer().value_or(1) > 1;
    } else if (key == "ranks" || key == "graph") {
      read_ranks(json, metric, key == "graph");
    }
  });
}

}  // namespace

void read_timemory(const Input& input, std::deque<TimemoryMetric>& metrics) {
  JsonReader json(input);
  json.members([&](std::string_view key) {
    if (key != "timemory") return;
    json.members([&](std::string_view name) {
      metrics.push_back({std::string(name)});
      read_metric(json, metrics.back());
    });
  });
}

}  // namespace wavelens::importers::amd
