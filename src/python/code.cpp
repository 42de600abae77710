#include "python/code.hpp"

#include <algorithm>
#include <cstring>

#include "format/elf_image.hpp"

namespace wavelens::python {
namespace {

constexpr size_t kLongestText = 4096;

struct Text {
  uint64_t data = 0;
  uint32_t bytes = 0;
  uint8_t width = 1;  // of a character
};

Text text_of(unwind::Memory& memory, const Layout& layout, uint64_t object, size_t most_bytes) {
  constexpr unsigned kIsCompact = 8;
  constexpr unsigned kIsAscii = 16;
  const unsigned state = peek<uint32_t>(memory, object + layout.text.state) >> layout.text.kind_shift;
  const auto width = static_cast<uint8_t>(state & 7);
  if (width != 1 && width != 2 && width != 4) return {};

  // Text that is not ASCII has more fields, one of which went with 3.12.
  const bool has_wide_copy = layout.text.ascii_data - layout.text.state > sizeof(uint64_t);
  const uint64_t after_fields = object + layout.text.ascii_data + (has_wide_copy ? 3 : 2) * sizeof(uint64_t);
  uint64_t data = (state & kIsAscii) != 0 ? object + layout.text.ascii_data : after_fields;
  if ((state & kIsCompact) == 0) data = peek(memory, after_fields);
  const uint64_t length = std::min(peek(memory, object + layout.text.length), most_bytes / width);
  return {data, static_cast<uint32_t>(length * width), width};
}

}  // namespace

// The allocator hands a freed code object's memory to the next, and likewise that of its name, file and line
// table. So the ends of all three count too.
uint64_t identify_code(unwind::Memory& memory, const Interpreter& python, uint64_t code) {
  constexpr size_t kBytesOfEach = 48;
  const Layout& layout = python.layout;
  uint64_t hash = code + (uint64_t{peek<uint32_t>(memory, code + layout.code.first_line)} << 44);
  const auto add_end = [&](uint64_t data, uint64_t size) {
    char bytes[kBytesOfEach];
    const size_t count = std::min(size, sizeof bytes);
    if (memory.read(data + size - count, bytes, count)) hash = format::hash_bytes(bytes, count, hash + size);
  };
  for (const uint64_t member : {layout.code.name, layout.code.file}) {
    const Text text = text_of(memory, layout, peek(memory, code + member), kLongestText);
    add_end(text.data, text.bytes);
  }
  const uint64_t table = peek(memory, code + layout.code.line_table);
  add_end(table + layout.bytes.data, peek(memory, table + layout.bytes.size));
  return hash | 1;
}

uint64_t glance_at_code(unwind::Memory& memory, const Interpreter& python, uint64_t code) {
  const Layout& layout = python.layout;
  const auto first_line = peek<uint32_t>(memory, code + layout.code.first_line);
  const uint64_t words[] = {code, first_line, peek(memory, code + layout.code.name),
                            peek(memory, code + layout.code.file),
                            peek(memory, code + layout.code.line_table)};
  return first_line <= 1 ? 0 : format::hash_bytes(words, sizeof words) | 1;
}

CodeDescription::CodeDescription(unwind::Memory& memory, const Interpreter& python, uint64_t code,
                                 size_t most_bytes)
    : memory_(memory) {
  const Layout& layout = python.layout;
  const size_t longest_text = std::min(kLongestText, most_bytes / 4);
  const Text name = text_of(memory, layout, peek(memory, code + layout.code.name), longest_text);
  const Text file = text_of(memory, layout, peek(memory, code + layout.code.file), longest_text);
  record = {.first_line = peek<uint32_t>(memory, code + layout.code.first_line),
            .name_bytes = name.bytes,
            .file_bytes = file.bytes,
            .name_width = name.width,
            .file_width = file.width,
            .minor_version = static_cast<uint8_t>(python.minor_version())};
  name_ = name.data;
  file_ = file.data;
  const uint64_t table = peek(memory, code + layout.code.line_table);
  table_ = table + layout.bytes.data;
  table_bytes_ = std::min(peek(memory, table + layout.bytes.size), most_bytes - size());
}

void CodeDescription::copy_to(uint8_t* out) const {
  const auto copy = [&](uint64_t address, size_t size) {
    if (!memory_.read(address, out, size)) std::memset(out, 0, size);
    out += size;
  };
  copy(name_, record.name_bytes);
  copy(file_, record.file_bytes);
  copy(table_, table_bytes_);
}

}  // namespace wavelens::python
