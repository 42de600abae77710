#include <charconv>

#include "base/text.hpp"
#include "binary/code/gpu_disassembly.hpp"

namespace wavelens::binary {

// A branch's operand counts words from the next instruction, in 16 bits with a sign.
void find_amd_flow(format::Disassembly& row) {
  constexpr uint64_t kWord = 4;
  const std::string_view text = row.text;
  const std::string_view opcode = text.substr(0, text.find_first_of(" \t"));
  if (opcode.starts_with("s_endpgm") || opcode == "s_setpc_b64" || opcode == "s_set_pc_i64")
    row.flow = Flow::kReturn;
  if (opcode == "s_swappc_b64" || opcode == "s_swap_pc_i64") row.flow = Flow::kCall;
  if (opcode == "s_code_end") row.flow = Flow::kTrap;
  if (opcode != "s_branch" && !opcode.starts_with("s_cbranch_")) return;
  const std::string_view operand = trimmed(text.substr(opcode.size()));
  int32_t words = 0;
  if (std::from_chars(operand.begin(), operand.end(), words).ec != std::errc()) return;
  row.flow = opcode == "s_branch" ? Flow::kJump : Flow::kBranch;
  row.target = row.address + kWord + kWord * static_cast<int16_t>(words);
}

// A line is as in "s_branch 9   // 000000001A3C: BF820009 <kernel+0x64>".
GpuDisassembly parse_llvm_objdump(std::string_view output) {
  GpuDisassembly result;
  for (const std::string_view line : split(output, '\n')) {
    const size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == std::string_view::npos) continue;
    format::Disassembly row{.text = std::string(trimmed(line.substr(0, comment)))};
    const auto [end, error] = std::from_chars(line.begin() + comment + 3, line.end(), row.address, 16);
    if (error != std::errc()) continue;
    for (const std::string_view word : split({end, line.end()}, ' '))
      row.size += word.size() == 8 && !word.starts_with('<') ? 4 : 0;
    find_amd_flow(row);
    result.rows.push_back(std::move(row));
  }
  return result;
}

}  // namespace wavelens::binary
