#pragma once

#include <cstdint>
#include <string_view>

namespace wavelens::binary {

// The text up to the first NUL at or after `offset`. Empty if the offset is outside the table.
inline std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset >= table.size()) return {};
  table.remove_prefix(offset);
  return table.substr(0, table.find('\0'));
}

// Reads the encodings of ELF and DWARF. Past the end it yields zeros and stays failed, so a parser needs to
// check only where it loops.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, bool is_big_endian) : bytes_(bytes), is_big_endian_(is_big_endian) {}

  bool failed() const { return failed_; }
  bool at_end() const { return bytes_.empty(); }
  std::string_view rest() const { return bytes_; }

  std::string_view take(uint64_t size) {
    if (size > bytes_.size()) return fail();
    const std::string_view taken(bytes_.data(), size);
    bytes_.remove_prefix(size);
    return taken;
  }

  ByteReader part(uint64_t size) { return {take(size), is_big_endian_}; }

  uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : static_cast<uint8_t>(taken[0]);
  }

  uint64_t fixed(uint64_t size) {
    const std::string_view taken = size <= 8 ? take(size) : fail();
    uint64_t value = 0;
    for (size_t i = 0; i < taken.size(); ++i) {
      value = value << 8 | static_cast<uint8_t>(taken[is_big_endian_ ? i : taken.size() - 1 - i]);
    }
    return value;
  }

  uint64_t uleb() { return leb(false); }
  // Signed values come as two's complement, so that adding one to an address wraps and never overflows.
  uint64_t sleb() { return leb(true); }

  std::string_view string() {
    const std::string_view text = take(bytes_.find('\0'));
    take(1);
    return text;
  }

  // A DWARF unit: what its initial length covers. Sets `offset_size` to 4 or 8.
  ByteReader unit(uint64_t& offset_size) {
    const uint64_t length = fixed(4);
    offset_size = length == 0xFFFFFFFF ? 8 : 4;
    return part(offset_size == 8 ? fixed(8) : length);
  }

 private:
  std::string_view fail() {
    failed_ = true;
    bytes_ = {};
    return {};
  }

  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    uint64_t shift = 0;
    uint8_t last = 0;
    do {
      last = byte();
      if (shift < 64) value |= uint64_t{last & 0x7FU} << shift;
      shift += 7;
    } while (last >= 0x80);
    if (is_signed && (last & 0x40) != 0 && shift < 64) value |= ~uint64_t{0} << shift;
    return value;
  }

  std::string_view bytes_;
  bool is_big_endian_;
  bool failed_ = false;
};

}  // namespace wavelens::binary
