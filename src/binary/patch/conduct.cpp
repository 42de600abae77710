#include "binary/patch/conduct.hpp"

#include "binary/patch/decoded.hpp"

namespace wavelens::binary {
namespace {

unwind::Region region_from(const ElfFile& binary, uint64_t address) {
  const std::string_view bytes = binary.bytes_from(address);
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), address};
}

bool moves_whole_word(const Decoded& instruction) {
  const ZydisMnemonic mnemonic = instruction.mnemonic;
  return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_PUSH ||
         mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_XCHG ||
         mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
         mnemonic == ZYDIS_MNEMONIC_MOVQ || mnemonic == ZYDIS_MNEMONIC_MOVHPS;
}

void note_addresses(const Decoded& instruction, bool has_fixed_addresses, std::vector<uint64_t>& addresses) {
  if (instruction.is_rip_relative()) {
    if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA) addresses.push_back(instruction.rip_relative_address());
  } else if (has_fixed_addresses && instruction.raw.disp.size == 32) {
    addresses.push_back(instruction.raw.disp.value);
  }
  if (has_fixed_addresses && instruction.raw.imm[0].size >= 32 && !instruction.has_target())
    addresses.push_back(instruction.raw.imm[0].value.u);
}

}  // namespace

bool asks_who_called(std::string_view function) {
  return function == "dlopen" || function == "dlmopen" || function == "dlsym" || function == "dlvsym" ||
         function == "dl_iterate_phdr";
}

ConductReader::ConductReader(const ElfFile& binary) : binary_(binary), plt_(binary) {
  if (const GElf_Phdr* index = binary.segment(PT_GNU_EH_FRAME)) {
    table_.index = region_from(binary, index->p_vaddr);
    table_.entries = region_from(binary, table_.entries_address());
  }
  const DynamicTables dynamic = dynamic_tables(binary);
  Elf_Data* symbols = binary.table(dynamic.symbols, ELF_T_SYM);
  for (const std::string_view relocations : {dynamic.plt_relocations, dynamic.other_relocations}) {
    Elf_Data* table = binary.table(relocations, ELF_T_RELA);
    GElf_Rela row;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(table, i, &row) != nullptr; ++i) {
      if (gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(row.r_info)), &symbol) == nullptr) continue;
      const std::string_view name = string_at(dynamic.strings, symbol.st_name);
      if (name == kEntryHook || asks_who_called(name)) imports_[row.r_offset] = name;
      imports_hooks_ |= name == kEntryHook;
    }
  }
}

Conduct ConductReader::read(Range function) {
  Conduct conduct;
  const std::string_view bytes = binary_.bytes_from(function.start).substr(0, function.size);
  for (size_t at = 0; at < bytes.size();) {
    const Decoded instruction(bytes.substr(at), function.start + at);
    conduct.is_decodable = instruction.is_valid;
    if (!conduct.is_decodable) break;
    at += instruction.length;
    conduct.uses_red_zone |= instruction.base() == Decoded::kRsp && instruction.raw.disp.value < 0;
    conduct.uses_return_address = conduct.uses_return_address || touches_return_address(instruction);
    follow_flow(instruction, function, conduct);
    note_addresses(instruction, binary_.header().e_type == ET_EXEC, conduct.addresses);
  }
  return conduct;
}

void ConductReader::follow_flow(const Decoded& instruction, Range function, Conduct& conduct) {
  const bool is_inward = instruction.has_target() && function.contains(instruction.target());
  if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL) {
    // Retpolines call their own middles, to forge a return address.
    conduct.uses_return_address |= is_inward && instruction.target() != function.start;
    if (imports_hooks_ && conduct.after_entry_hook == 0 && import_called_by(instruction) == kEntryHook)
      conduct.after_entry_hook = instruction.end();
  } else if (!is_inward && (instruction.has_target() || instruction.mnemonic == ZYDIS_MNEMONIC_JMP)) {
    conduct.uses_return_address |= asks_who_called(import_called_by(instruction));
    if (!instruction.has_target() && !instruction.is_rip_relative())
      conduct.indirect_jumps.push_back(instruction.address);
    if (instruction.has_target()) conduct.jumps_out.push_back(instruction.target());
  }
}

std::string_view ConductReader::import_called_by(const Decoded& instruction) {
  if (imports_.empty() || (!instruction.has_target() && !instruction.is_rip_relative())) return {};
  const uint64_t address =
      instruction.has_target() ? instruction.target() : instruction.rip_relative_address();
  const auto [entry, is_new] = imports_.try_emplace(address);
  if (is_new && instruction.has_target()) entry->second = plt_.stub_at(address).value_or(PltStub{}).symbol;
  return entry->second;
}

bool ConductReader::touches_return_address(const Decoded& instruction) const {
  constexpr int64_t kWord = 8;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_RET) return instruction.length > 2;  // it pops more than that
  const bool is_pop = instruction.mnemonic == ZYDIS_MNEMONIC_POP;
  const std::optional<unsigned> base = is_pop ? Decoded::kRsp : instruction.base();
  const int64_t offset = is_pop ? 0 : instruction.raw.disp.value;
  const bool is_candidate =
      base == Decoded::kRbp ? offset == kWord : base == Decoded::kRsp && offset >= 0 && offset % kWord == 0;
  if (!is_candidate || (!is_pop && (instruction.has_index() || !moves_whole_word(instruction)))) return false;
  unwind::Row row;
  if (!unwind::find_row(table_, instruction.address, row)) return false;
  const unsigned number = base == Decoded::kRbp ? unwind::arch::kFp : unwind::arch::kSp;
  // A function that realigns its stack keeps a copy above its frame pointer.
  if (row.cfa.how != unwind::How::kInRegister) return base == Decoded::kRbp;
  return row.cfa.value == static_cast<int32_t>(number) && row.cfa_offset - kWord == offset;
}

bool ConductReader::may_jump_between(uint64_t one, uint64_t other) const {
  unwind::Row rows[2];
  return !unwind::find_row(table_, one, rows[0]) || !unwind::find_row(table_, other, rows[1]) ||
         (rows[0].cfa.value == rows[1].cfa.value && rows[0].cfa_offset == rows[1].cfa_offset);
}

ring::HookedFunction ConductReader::describe_hooked(uint64_t start, uint64_t after_entry_hook) const {
  unwind::Row row;
  if (!unwind::find_row(table_, after_entry_hook - 1, row) || row.cfa.how != unwind::How::kInRegister ||
      (row.cfa.value != unwind::arch::kFp && row.cfa.value != unwind::arch::kSp))
    return {start};
  return {start, 0, static_cast<uint32_t>(after_entry_hook - start), static_cast<uint32_t>(row.cfa_offset),
          row.cfa.value == unwind::arch::kFp};
}

bool ConductReader::is_entered_by_call(uint64_t address) const {
  using unwind::How;
  unwind::Row row;
  if (!unwind::find_row(table_, address, row) || row.is_signal_frame) return false;
  const unwind::RegisterRule& pc = row.registers[unwind::arch::kPc];
  return row.cfa.how == How::kInRegister && row.cfa.value == unwind::arch::kSp &&
         row.cfa_offset == -unwind::arch::kReturnAddressOffset && pc.how == How::kAtOffset &&
         pc.value == unwind::arch::kReturnAddressOffset;
}

}  // namespace wavelens::binary
