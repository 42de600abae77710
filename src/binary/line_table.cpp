#include "binary/line_table.hpp"

#include <dwarf.h>

#include "base/text.hpp"

namespace wavelens::binary {
namespace {

struct FormValue {
  uint64_t number = 0;
  std::string_view text;
};

FormValue take_form(ByteReader& in, uint64_t form, uint64_t offset_size, const ElfFile& file) {
  switch (form) {
    case DW_FORM_string:
      return {.text = in.string()};
    case DW_FORM_line_strp:
      return {.text = string_at(file.section_bytes(".debug_line_str"), in.fixed(offset_size))};
    case DW_FORM_strp:
      return {.text = string_at(file.section_bytes(".debug_str"), in.fixed(offset_size))};
    case DW_FORM_udata:
      return {.number = in.uleb()};
    case DW_FORM_data1:
      return {.number = in.fixed(1)};
    case DW_FORM_data2:
      return {.number = in.fixed(2)};
    case DW_FORM_data4:
      return {.number = in.fixed(4)};
    case DW_FORM_data8:
      return {.number = in.fixed(8)};
    case DW_FORM_data16:
      return {.text = in.take(16)};
    case DW_FORM_block:
      return {.text = in.take(in.uleb())};
    default:
      return {.text = in.take(UINT64_MAX)};  // its size is unknown, so nothing after it can be read
  }
}

std::string joined(std::string_view directory, std::string_view name) {
  if (directory.empty() || name.starts_with('/')) return std::string(name);
  return std::string(directory).append("/").append(name);
}

// So that a file has one name in all units. ".." stays, because what precedes it may be a symbolic link.
std::string without_dots(std::string_view path) {
  std::string result = path.starts_with('/') ? "/" : "";
  for (const std::string_view part : split(path, '/')) {
    if (part.empty() || part == ".") continue;
    if (!result.empty() && result.back() != '/') result += '/';
    result += part;
  }
  return result;
}

}  // namespace

LineTable::LineTable(const ElfFile& file, uint64_t offset, std::string_view unit_directory)
    : unit_directory_(unit_directory) {
  ByteReader section = file.reader(file.section_bytes(".debug_line"));
  section.take(offset);
  ByteReader table = section.unit(offset_size_);
  const uint64_t version = table.fixed(2);
  if (version < 2 || version > 5) return;
  if (version == 5) table.take(2);  // the sizes of an address and a segment selector
  ByteReader header = table.part(table.fixed(offset_size_));
  instruction_size_ = header.byte();
  header.take(version >= 4 ? 2 : 1);  // operations per instruction; whether rows start as statements
  line_base_ = static_cast<int8_t>(header.byte());
  line_range_ = header.byte();
  operand_counts_ = header.take(header.byte() - uint64_t{1});
  if (header.failed() || line_range_ == 0) return;

  if (version == 5) {
    directories_ = read_entries(header, file);
    files_ = read_entries(header, file);
  } else {
    read_old_entries(header);
    inlined_names_start_ = header.fixed(4);
  }
  program_ = table;
}

// Before version 5 both lists count from 1, and directory 0 is the unit's.
void LineTable::read_old_entries(ByteReader& header) {
  directories_ = {{unit_directory_}};
  files_ = {{}};
  for (std::string_view name; !(name = header.string()).empty();) directories_.push_back({name});
  for (std::string_view name; !(name = header.string()).empty();) {
    files_.push_back({name, header.uleb()});
    header.uleb();  // time
    header.uleb();  // size
  }
}

std::vector<LineTable::Entry> LineTable::read_entries(ByteReader& header, const ElfFile& file) const {
  std::vector<std::pair<uint64_t, uint64_t>> columns(header.byte());
  for (auto& [content, form] : columns) {
    content = header.uleb();
    form = header.uleb();
  }
  std::vector<Entry> entries;
  for (uint64_t count = header.uleb(); count > 0 && !columns.empty() && !header.failed(); --count) {
    Entry& entry = entries.emplace_back();
    for (const auto& [content, form] : columns) {
      const FormValue value = take_form(header, form, offset_size_, file);
      if (content == DW_LNCT_path) entry.name = value.text;
      if (content == DW_LNCT_directory_index) entry.directory = value.number;
    }
  }
  return entries;
}

std::string LineTable::path(uint64_t file) const {
  if (file >= files_.size() || files_[file].name.empty()) return {};
  const Entry& entry = files_[file];
  std::string result =
      joined(entry.directory < directories_.size() ? directories_[entry.directory].name : "", entry.name);
  // Directory 0 is the unit's own, unless the assembler wrote a shorter form of it.
  const bool starts_at_unit =
      entry.directory == 0 && !directories_.empty() && directories_[0].name == unit_directory_;
  return without_dots(starts_at_unit ? result : joined(unit_directory_, result));
}

LineTable::Effect LineTable::run_extended(ByteReader in, Row& row) const {
  constexpr uint8_t kNvidiaInlinedCall = 0x90;
  constexpr uint8_t kNvidiaFunctionName = 0x91;
  const uint8_t kind = in.byte();
  if (kind == kNvidiaInlinedCall) row.caller = in.uleb();
  if (kind == kNvidiaInlinedCall || kind == kNvidiaFunctionName)
    row.inlined_name = inlined_names_start_ + in.uleb();
  if (kind != DW_LNE_set_address) return kind == DW_LNE_end_sequence ? Effect::kEndOfSequence : Effect::kNone;
  row.address = in.fixed(in.rest().size());
  return Effect::kAddress;
}

inline LineTable::Effect LineTable::run_instruction(ByteReader& in, Row& row) const {
  const uint8_t opcode = in.byte();
  const auto first_special = static_cast<unsigned>(operand_counts_.size() + 1);
  if (opcode >= first_special) {
    const unsigned step = opcode - first_special;
    row.address += step / line_range_ * instruction_size_;
    row.line += line_base_ + static_cast<int>(step % line_range_);
    return Effect::kRow;
  }
  switch (opcode) {
    case 0:
      return run_extended(in.part(in.uleb()), row);
    case DW_LNS_copy:
      return Effect::kRow;
    case DW_LNS_advance_pc:
      row.address += in.uleb() * instruction_size_;
      break;
    case DW_LNS_advance_line:
      row.line += in.sleb();
      break;
    case DW_LNS_set_file:
      row.file = in.uleb();
      break;
    case DW_LNS_const_add_pc:
      row.address += (255 - first_special) / line_range_ * instruction_size_;
      break;
    case DW_LNS_fixed_advance_pc:
      row.address += in.fixed(2);
      break;
    default:
      for (auto count = static_cast<uint8_t>(operand_counts_[opcode - 1]); count > 0; --count) in.uleb();
  }
  return Effect::kNone;
}

std::vector<SourceLine> LineTable::lines_at(Addresses addresses, uint64_t lowest_code_address) const {
  std::vector<SourceLine> lines(addresses.size());
  size_t missing = addresses.size();
  Row row;
  Row previous;
  bool in_sequence = false;
  bool is_dropped = false;
  size_t next = 0;  // the first address that is not below the previous row's
  for (ByteReader in = program_; missing > 0 && !in.at_end();) {
    const Effect effect = run_instruction(in, row);
    if (effect == Effect::kNone || effect == Effect::kAddress) continue;
    if (!in_sequence) is_dropped = row.address < lowest_code_address || row.address >= UINT64_MAX - 1;
    if (!in_sequence || row.address < previous.address)
      next = is_dropped ? lines.size() : first_from(addresses, row.address);
    for (; next < lines.size() && addresses[next] < row.address; ++next) {
      if (lines[next].file != SourceLine::kNoFile) continue;
      lines[next] = {previous.file, static_cast<uint32_t>(previous.line)};
      --missing;
    }
    previous = row;
    in_sequence = effect == Effect::kRow;
    if (!in_sequence) row = {};
  }
  return lines;
}

void LineTable::for_each_sequence(const std::function<void(const Sequence&)>& visit) const {
  Sequence sequence;
  Row row;
  for (ByteReader in = program_; !in.at_end();) {
    const Effect effect = run_instruction(in, row);
    if (effect == Effect::kAddress && sequence.rows.empty() && !in.failed())
      sequence.address_field = in.rest().data() - sizeof(uint64_t);
    if (effect == Effect::kRow || effect == Effect::kEndOfSequence) sequence.rows.push_back(row);
    if (effect != Effect::kEndOfSequence) continue;
    if (sequence.address_field != nullptr) visit(sequence);
    sequence = {};
    row = {};
  }
}

}  // namespace wavelens::binary
