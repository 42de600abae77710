#include "unwind/table.hpp"

#include <gtest/gtest.h>
#include <link.h>

#include <optional>
#include <random>
#include <span>
#include <vector>

#include "unwind/cfi.hpp"
#include "unwind/expression.hpp"

namespace wavelens::unwind {
namespace {

// Every address holds itself plus one.
class CountingMemory final : public Memory {
  bool read(uint64_t address, void* out, size_t size) override {
    ++address;
    std::memcpy(out, &address, std::min(size, sizeof address));
    return true;
  }
};

std::optional<uint64_t> value_of(const std::vector<uint8_t>& code, const Registers& registers) {
  CountingMemory memory;
  uint64_t result = 0;
  if (!evaluate({code.data(), code.size(), 0}, registers, memory, nullptr, result)) return std::nullopt;
  return result;
}

TEST(Expression, FailsRatherThanGuesses) {
  EXPECT_EQ(value_of({0x73, 0}, Registers::of_frame(1, 2, 3)), std::nullopt);  // rbx is unknown
  EXPECT_EQ(value_of({0x31, 0x22}, {}), std::nullopt);                         // too few operands
  EXPECT_EQ(value_of({0x0E, 1}, {}), std::nullopt);                            // cut short
  EXPECT_EQ(value_of(std::vector<uint8_t>(100, 0x31), {}), std::nullopt);      // too deep
}

#if defined(__x86_64__)
class BytesMemory final : public Memory {
 public:
  explicit BytesMemory(std::vector<uint8_t> bytes) : bytes_(std::move(bytes)) {
    bytes_.insert(bytes_.begin(), 8, 0x90);
  }
  uint64_t end() const { return bytes_.size(); }

 private:
  bool read(uint64_t address, void* out, size_t size) override {
    if (address + size > bytes_.size()) return false;
    std::memcpy(out, &bytes_[address], size);
    return true;
  }
  std::vector<uint8_t> bytes_;
};

TEST(Expression, APltEntrysFrameDependsOnWhetherItHasPushed) {
  const std::vector<uint8_t> code = {0x77, 8, 0x80, 0, 0x3F, 0x1A, 0x3B, 0x2A, 0x33, 0x24, 0x22};
  EXPECT_EQ(value_of(code, Registers::of_frame(0x1006, 1000, 0)), 1008U);
  EXPECT_EQ(value_of(code, Registers::of_frame(0x100B, 1000, 0)), 1016U);
}

TEST(Expression, ReadsMemoryAndSignedOperands) {
  EXPECT_EQ(value_of({0x76, 0x78, 0x06, 0x23, 0x10}, Registers::of_frame(0, 0, 100)), 100U - 8 + 1 + 16);
  EXPECT_EQ(value_of({0x35, 0x0B, 0xFE, 0xFF, 0x1C}, {}), 7U);
}

TEST(Calls, EveryFormOfCallIsRecognised) {
  const std::vector<std::vector<uint8_t>> indirect = {{0xFF, 0xD0},
                                                      {0x41, 0xFF, 0x14, 0x24},
                                                      {0xFF, 0x50, 0x10},
                                                      {0xFF, 0x15, 1, 2, 3, 4},
                                                      {0xFF, 0x14, 0xC5, 1, 2, 3, 4},
                                                      {0xFF, 0x94, 0x24, 1, 2, 3, 4}};
  for (const std::vector<uint8_t>& code : indirect) {
    BytesMemory memory(code);
    EXPECT_TRUE(arch::call_before(memory, memory.end()).found);
  }
  BytesMemory direct({0xE8, 0x10, 0, 0, 0});
  EXPECT_EQ(arch::call_before(direct, direct.end()).target, direct.end() + 16);
  BytesMemory jump({0xFF, 0xE0});
  EXPECT_FALSE(arch::call_before(jump, jump.end()).found);
}
#endif

// This program's own table.
Table own_table() {
  Table table;
  dl_iterate_phdr(
      [](dl_phdr_info* program, size_t, void* result) {
        Table& found = *static_cast<Table*>(result);
        for (const uint32_t type : {PT_GNU_EH_FRAME, PT_LOAD}) {
          for (const Elf64_Phdr& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
            const uint64_t address = program->dlpi_addr + segment.p_vaddr;
            const Region region{reinterpret_cast<const uint8_t*>(address), segment.p_filesz, address};
            if (segment.p_type == type && type == PT_GNU_EH_FRAME) found.index = region;
            if (segment.p_type == type && region.contains(found.entries_address())) found.entries = region;
          }
        }
        return 1;
      },
      &table);
  table.entries = table.entries.from(table.entries_address());
  return table;
}

TEST(Table, AtAFunctionsFirstInstructionOnlyTheCallHasPushed) {
  const auto pc = reinterpret_cast<uint64_t>(&own_table);
  Row row;
  ASSERT_TRUE(find_row(own_table(), pc, row));
  CountingMemory memory;
  Registers registers = Registers::of_frame(pc, 1000, 77);
  const bool is_pushed = arch::kLink == arch::kPc;
  if (!is_pushed) registers.set(arch::kLink, 1001);
  ASSERT_TRUE(apply_row(own_table(), row, memory, registers));
  EXPECT_EQ(registers.get(arch::kSp), is_pushed ? 1008U : 1000U);
  EXPECT_EQ(registers.get(arch::kPc), 1001U);
  EXPECT_EQ(registers.get(arch::kFp), 77U);
  EXPECT_FALSE(find_row(own_table(), 1, row));
}

TEST(Table, DamagedTablesYieldOnlyEntriesThatCoverTheAddress) {
  const Table original = own_table();
  std::mt19937 random(1);
  int found = 0;
  for (int round = 0; round < 50; ++round) {
    std::vector<uint8_t> bytes(original.entries.bytes, original.entries.bytes + original.entries.size);
    for (size_t i = 0; i < bytes.size() / 100; ++i)
      bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
    const Table table{original.index, {bytes.data(), bytes.size(), original.entries.address}};
    for (int probe = 0; probe < 400; ++probe) {
      const uint64_t pc = reinterpret_cast<uint64_t>(&own_table) + random() % 50'000;
      Entry entry;
      Row row;
      if (!table.find(pc, entry) || !find_row(table, pc, row)) continue;
      ASSERT_LT(pc - entry.start, entry.size);
      CountingMemory memory;
      Registers registers = Registers::of_frame(pc, 1000, 2000);
      found += apply_row(table, row, memory, registers);
    }
  }
  EXPECT_GT(found, 1000);
}

}  // namespace
}  // namespace wavelens::unwind
