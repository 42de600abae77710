#include "binary/code/loops.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "binary/code/processor.hpp"

namespace wavelens::binary {
namespace {

// Instruction i is at address i + 1.
FunctionCode random_code(std::mt19937& random) {
  constexpr Flow kFlows[] = {Flow::kNext,   Flow::kNext, Flow::kBranch,
                             Flow::kBranch, Flow::kJump, Flow::kReturn};
  FunctionCode code;
  const uint64_t count = 2 + random() % 30;
  for (uint64_t address = 1; address <= count; ++address) {
    const uint64_t target = 1 + random() % count;
    code.instructions.push_back(
        {address, target, 1, target == address ? Flow::kNext : kFlows[random() % std::size(kFlows)]});
  }
  return code;
}

std::set<uint64_t> reached_from(const FunctionCode& code, uint64_t start) {
  std::set<uint64_t> reached;
  for (std::vector<uint64_t> open = {start}; !open.empty();) {
    const Instruction& each = code.instructions[open.back() - 1];
    open.pop_back();
    const auto reach = [&](uint64_t address) {
      if (address <= code.instructions.size() && reached.insert(address).second) open.push_back(address);
    };
    if (each.flow == Flow::kNext || each.flow == Flow::kBranch) reach(each.address + 1);
    if (each.flow == Flow::kJump || each.flow == Flow::kBranch) reach(each.target);
  }
  return reached;
}

uint64_t outermost_loop(const LoopForest& forest, uint64_t address) {
  uint64_t loop = forest.loop_at(address);
  while (loop != 0 && forest.loops().at(loop).parent != 0) loop = forest.loops().at(loop).parent;
  return loop;
}

TEST(Loops, TheOutermostAreTheCyclesOfAnyGraph) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const FunctionCode code = random_code(random);
    const LoopForest forest(code);
    for (const Instruction& each : code.instructions) {
      const std::set<uint64_t> reached = reached_from(code, each.address);
      const uint64_t header = outermost_loop(forest, each.address);
      ASSERT_EQ(header != 0, reached.contains(each.address)) << round;
      if (header == 0) continue;
      ASSERT_TRUE(reached.contains(header) && reached_from(code, header).contains(each.address)) << round;
    }
  }
}

// The disassembler sees each instruction afresh, and the decoder remembers them by their first bytes.
TEST(X86, AnyBytesAreCutWhereTheDisassemblerCutsThem) {
  std::mt19937 random(1);
  std::string bytes(1 << 20, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  for (const Instruction& each : kX86Processor.decode(bytes, 0).instructions) {
    const std::string_view rest = std::string_view(bytes).substr(each.address);
    const std::string text = kX86Processor.text(rest, each.address);
    if (text.empty()) continue;
    ASSERT_EQ(kX86Processor.text(rest.substr(0, each.size), each.address), text);
    ASSERT_EQ(kX86Processor.text(rest.substr(0, each.size - 1), each.address), "") << text;
  }
}

}  // namespace
}  // namespace wavelens::binary
