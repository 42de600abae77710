#include "record/python/codes.hpp"

#include <cstring>

#include "record/python/line_table.hpp"

namespace wavelens::record {
namespace {

void append_utf8(std::string& text, uint32_t character) {
  // Python hides a file name's undecodable bytes in these surrogates.
  const bool is_raw_byte = character >= 0xDC80 && character <= 0xDCFF;
  if (character < 0x80 || is_raw_byte) return text.push_back(static_cast<char>(character));
  const unsigned continuations = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>(0xFF80U >> continuations | (character >> 6 * continuations & 0x1F)));
  for (unsigned i = continuations; i-- > 0;)
    text.push_back(static_cast<char>(0x80 | (character >> 6 * i & 0x3F)));
}

std::string utf8_of(std::string_view characters, size_t width) {
  std::string text;
  for (; characters.size() >= width; characters.remove_prefix(width)) {
    uint32_t character = 0;
    std::memcpy(&character, characters.data(), width);
    append_utf8(text, character);
  }
  return text;
}

bool is_width(unsigned width) {
  return width == 1 || width == 2 || width == 4;
}

}  // namespace

Frame PythonCode::frame_at(uint32_t instruction) {
  const auto [entry, is_new] = lines_.try_emplace(instruction);
  if (is_new) entry->second = python_line(table_, minor_version_, first_line_, instruction);
  return {function_, entry->second};
}

std::unique_ptr<PythonCode> PythonCodes::read(uint32_t pid, const ring::PythonCodeRecord& record,
                                              std::string_view bytes) {
  const size_t text_bytes = size_t{record.name_bytes} + record.file_bytes;
  if (text_bytes > bytes.size() || !is_width(record.name_width) || !is_width(record.file_width))
    return nullptr;
  std::string name = utf8_of(bytes.substr(0, record.name_bytes), record.name_width);
  const std::string path = utf8_of(bytes.substr(record.name_bytes, record.file_bytes), record.file_width);

  File& file = known_[path];
  if (file.module == nullptr) file.module = &files_.python_file(pid, path);
  if (record.minor_version == 10) {
    if (!file.scopes) file.scopes = std::make_unique<PythonScopes>(files_.python_source(*file.module));
    name = file.scopes->qualified_name(name, record.first_line);
  }
  return std::make_unique<PythonCode>(paths_.python_function(*file.module, name), record,
                                      bytes.substr(text_bytes));
}

}  // namespace wavelens::record
