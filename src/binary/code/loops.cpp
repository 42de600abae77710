#include "binary/code/loops.hpp"

#include <span>
#include <utility>

namespace wavelens::binary {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

struct Block {
  uint32_t first = 0;  // instruction
  uint32_t last = 0;
  uint32_t first_edge = 0;
  uint32_t end_edge = 0;
  uint32_t header = kNone;  // of the innermost loop that holds it, apart from its own
  uint32_t depth = 0;       // on the search's current path, counted from 1; otherwise 0
  bool is_header = false;
  bool is_visited = false;
};

bool stays_in_block(Flow flow) {
  constexpr unsigned kFlows =
      1U << static_cast<unsigned>(Flow::kNext) | 1U << static_cast<unsigned>(Flow::kCall);
  return (kFlows >> static_cast<unsigned>(flow) & 1U) != 0;
}

bool may_go_on(Flow flow) {
  return flow == Flow::kNext || flow == Flow::kBranch || flow == Flow::kCall || flow == Flow::kMayReturn;
}

// Loops are found in one depth-first search, as by Wei, Mao, Zou and Chen (SAS 2007).
class Graph {
 public:
  explicit Graph(const FunctionCode& code) : code_(code) {
    if (!code.instructions.empty()) make_blocks();
    // What the entry does not reach is a landing pad, a subroutine, or where a cold part comes back.
    for (uint32_t root = 0; root < blocks.size(); ++root) {
      if (!blocks[root].is_visited) search_from(root);
    }
  }

  uint32_t loop_of(uint32_t block) const { return blocks[block].is_header ? block : blocks[block].header; }

  bool holds(uint32_t loop, uint32_t block) const {
    while (block != kNone && block != loop) block = blocks[block].header;
    return block == loop;
  }

  std::vector<Block> blocks;
  std::vector<uint32_t> edges;
  std::vector<uint8_t> is_target;  // by instruction

 private:
  // Gives each jump's targets, as instructions, in the order of the jumps. Searching for each would cost more
  // than all the rest.
  std::vector<std::pair<uint32_t, uint32_t>> find_jumps() const {
    const std::vector<Instruction>& all = code_.instructions;
    const uint64_t start = all.front().address;
    std::vector<uint32_t> by_offset(all.back().address - start + 1, kNone);
    for (uint32_t i = 0; i < all.size(); ++i) by_offset[all[i].address - start] = i;
    std::vector<std::pair<uint32_t, uint32_t>> jumps;
    jumps.reserve(all.size() / 4);
    const auto add = [&](uint32_t from, uint64_t target) {
      if (target - start < by_offset.size() && by_offset[target - start] != kNone)
        jumps.emplace_back(from, by_offset[target - start]);
    };
    for (uint32_t i = 0; i < all.size(); ++i) {
      if (stays_in_block(all[i].flow)) continue;
      if (all[i].flow == Flow::kJump || all[i].flow == Flow::kBranch) {
        add(i, all[i].target);
      } else if (const auto table = code_.tables.find(all[i].address); table != code_.tables.end()) {
        for (const uint64_t target : table->second) add(i, target);
      }
    }
    return jumps;
  }

  void make_blocks() {
    const std::vector<Instruction>& all = code_.instructions;
    const std::vector<std::pair<uint32_t, uint32_t>> jumps = find_jumps();
    is_target.resize(all.size());
    for (const auto& [from, to] : jumps) is_target[to] = 1;
    // With no branch that depends on the data.
    std::vector<uint32_t> block_of(all.size());
    for (uint32_t i = 1; i < all.size(); ++i)
      block_of[i] = block_of[i - 1] + (is_target[i] | static_cast<uint8_t>(!stays_in_block(all[i - 1].flow)));
    blocks.resize(block_of.back() + 1);
    for (uint32_t i = 0; i < all.size(); ++i) blocks[block_of[i]].last = i;
    edges.reserve(blocks.size() + jumps.size());
    auto jump = jumps.begin();
    for (uint32_t id = 0; id < blocks.size(); ++id) {
      Block& block = blocks[id];
      block.first = id == 0 ? 0 : blocks[id - 1].last + 1;
      block.first_edge = static_cast<uint32_t>(edges.size());
      if (may_go_on(all[block.last].flow) && id + 1 < blocks.size()) edges.push_back(id + 1);
      for (; jump != jumps.end() && jump->first == block.last; ++jump)
        edges.push_back(block_of[jump->second]);
      block.end_edge = static_cast<uint32_t>(edges.size());
    }
  }

  // Puts the header into the block's chain of them, which stays in order of depth.
  void put_in_loop(uint32_t block, uint32_t header) {
    if (header == kNone || header == block) return;
    while (blocks[block].header != kNone) {
      const uint32_t inner = blocks[block].header;
      if (inner == header) return;
      if (blocks[inner].depth < blocks[header].depth) {
        blocks[block].header = header;
        block = std::exchange(header, inner);
      } else {
        block = inner;
      }
    }
    blocks[block].header = header;
  }

  void meet_again(uint32_t from, uint32_t to) {
    blocks[to].is_header |= blocks[to].depth != 0;
    while (to != kNone && blocks[to].depth == 0) to = blocks[to].header;
    put_in_loop(from, to);
  }

  void search_from(uint32_t root) {
    const auto enter = [&](uint32_t block) {
      path_.emplace_back(block, blocks[block].first_edge);
      blocks[block].is_visited = true;
      blocks[block].depth = static_cast<uint32_t>(path_.size());
    };
    for (enter(root); !path_.empty();) {
      const uint32_t block = path_.back().first;
      if (path_.back().second == blocks[block].end_edge) {
        blocks[block].depth = 0;
        path_.pop_back();
        if (!path_.empty()) put_in_loop(path_.back().first, blocks[block].header);
      } else if (const uint32_t next = edges[path_.back().second++]; blocks[next].is_visited) {
        meet_again(block, next);
      } else {
        enter(next);
      }
    }
  }

  const FunctionCode& code_;
  std::vector<std::pair<uint32_t, uint32_t>> path_;  // each block, and its next edge
};

uint64_t start_of(const FunctionCode& code, const Graph& graph, uint32_t block) {
  return block == kNone ? 0 : code.instructions[graph.blocks[block].first].address;
}

void add_few(std::vector<uint64_t>& addresses, uint64_t address) {
  constexpr size_t kMost = 16;
  if (addresses.size() < kMost) addresses.push_back(address);
}

void add_branches(const FunctionCode& code, const Graph& graph, std::map<uint64_t, FoundLoop>& loops) {
  const auto found = [&](uint32_t loop) -> FoundLoop& { return loops[start_of(code, graph, loop)]; };
  std::vector<std::pair<uint32_t, uint64_t>> others;  // for a loop that has no way out of its own
  for (uint32_t id = 0; id < graph.blocks.size(); ++id) {
    const uint32_t own = graph.loop_of(id);
    if (own == kNone) continue;
    const Block& block = graph.blocks[id];
    const Instruction& last = code.instructions[block.last];
    const std::span<const uint32_t> next(graph.edges.data() + block.first_edge,
                                         block.end_edge - block.first_edge);
    if (std::ranges::find(next, own) != next.end()) others.emplace_back(own, last.address);
    if (last.flow != Flow::kBranch && last.flow != Flow::kMayReturn) continue;
    for (uint32_t loop = own, inner = kNone; loop != kNone;
         inner = std::exchange(loop, graph.blocks[loop].header)) {
      if (next.size() >= 2 && graph.holds(loop, next[0]) && graph.holds(loop, next[1])) break;
      if (inner != kNone) others.emplace_back(loop, last.address);
      add_few(inner == kNone ? found(loop).branches : found(inner).exits_of_parent, last.address);
    }
  }
  std::erase_if(others, [&](const auto& other) { return !found(other.first).branches.empty(); });
  for (const auto& [loop, address] : others) add_few(found(loop).branches, address);
}

// A jump to itself ends every GPU kernel, and nothing leads there.
bool is_filler(const FunctionCode& code, const Graph& graph, uint32_t id) {
  const Block& block = graph.blocks[id];
  const Instruction& last = code.instructions[block.last];
  return block.first == block.last && last.flow == Flow::kJump && last.target == last.address && id > 0 &&
         !may_go_on(code.instructions[block.first - 1].flow);
}

}  // namespace

LoopForest::LoopForest(const FunctionCode& code) {
  Graph graph(code);
  for (uint32_t id = 0; id < graph.blocks.size(); ++id) {
    Block& block = graph.blocks[id];
    block.is_header = block.is_header && !is_filler(code, graph, id);
    const uint64_t start = start_of(code, graph, id);
    const uint64_t loop = start_of(code, graph, graph.loop_of(id));
    if (stretches_.empty() || stretches_.back().second != loop) stretches_.emplace_back(start, loop);
    if (block.is_header) loops_[start] = {start, start_of(code, graph, block.header)};
    if (loop == 0 || block.last + 1 == code.instructions.size() || graph.is_target[block.last + 1] == 0)
      continue;
    size_t last = block.last;
    while (last > block.first && code.instructions[last].is_padding) --last;
    if (code.instructions[last].flow == Flow::kCall && code.instructions[last].target != 0)
      doubtful_calls_.push_back(last);
  }
  add_branches(code, graph, loops_);
}

std::vector<uint64_t> LoopForest::sample_of(uint64_t loop, const FunctionCode& code) const {
  constexpr size_t kCount = 16;
  std::vector<uint64_t> all;
  for (auto stretch = stretches_.begin(); stretch != stretches_.end(); ++stretch) {
    uint64_t holder = stretch->second;
    while (holder != 0 && holder != loop) holder = loops_.at(holder).parent;
    if (holder == 0) continue;
    const uint64_t end = stretch + 1 == stretches_.end() ? UINT64_MAX : stretch[1].first;
    auto each = std::ranges::lower_bound(code.instructions, stretch->first, {}, &Instruction::address);
    for (; each != code.instructions.end() && each->address < end; ++each) all.push_back(each->address);
  }
  std::vector<uint64_t> sample(std::min(kCount, all.size()));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = all[i * all.size() / sample.size()];
  return sample;
}

uint64_t LoopForest::loop_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(stretches_, std::pair(address, UINT64_MAX));
  return after == stretches_.begin() ? 0 : std::prev(after)->second;
}

}  // namespace wavelens::binary
