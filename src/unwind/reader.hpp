#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace wavelens::unwind {

// Bytes that we can read, and the address that they have in the program.
struct Region {
  const uint8_t* bytes = nullptr;
  size_t size = 0;
  uint64_t address = 0;

  bool contains(uint64_t where) const { return where - address < size; }
  // Empty if `where` is outside.
  Region from(uint64_t where) const {
    return contains(where) ? Region{bytes + (where - address), size - (where - address), where} : Region{};
  }
};

// Reads DWARF's encodings. A read past the end yields zero and makes ok() false for good.
class Reader {
 public:
  static constexpr uint8_t kOmitted = 0xFF;

  explicit Reader(const Region& region) : rest_(region) {}

  bool ok() const { return ok_; }
  bool at_end() const { return rest_.size == 0; }
  const Region& rest() const { return rest_; }

  Region take(uint64_t size) {
    if (size > rest_.size) return fail<Region>();
    const Region taken{rest_.bytes, size, rest_.address};
    rest_ = {rest_.bytes + size, rest_.size - size, rest_.address + size};
    return taken;
  }

  template <class Value>
  Value fixed() {
    Value value{};
    const Region taken = take(sizeof value);
    if (taken.size != 0) std::memcpy(&value, taken.bytes, sizeof value);
    return value;
  }

  uint8_t byte() { return fixed<uint8_t>(); }
  uint64_t uleb() { return leb(false); }
  int64_t sleb() { return static_cast<int64_t>(leb(true)); }

  // A DW_EH_PE value. An indirect one is not followed: only personality routines use that.
  uint64_t pointer(uint8_t encoding, uint64_t data_base = 0) {
    const uint64_t position = rest_.address;
    const uint64_t value = number(encoding);
    switch (encoding & 0x70) {
      case 0x00:
        return value;
      case 0x10:
        return position + value;
      case 0x30:
        return data_base + value;
      default:
        return fail<uint64_t>();
    }
  }

  // The same, ignoring what it is relative to.
  uint64_t number(uint8_t encoding) {
    switch (encoding & 0x0F) {
      case 0x0:
      case 0x4:
      case 0xC:
        return fixed<uint64_t>();
      case 0x1:
        return uleb();
      case 0x2:
        return fixed<uint16_t>();
      case 0x3:
        return fixed<uint32_t>();
      case 0x9:
        return sleb();
      case 0xA:
        return fixed<int16_t>();
      case 0xB:
        return fixed<int32_t>();
      default:
        return fail<uint64_t>();
    }
  }

 private:
  template <class Value>
  Value fail() {
    ok_ = false;
    rest_.size = 0;
    return {};
  }

  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      value |= static_cast<uint64_t>(next & 0x7F) << shift;
      if (next >= 0x80) continue;
      const bool is_negative = is_signed && (next & 0x40) != 0 && shift + 7 < 64;
      return is_negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    return fail<uint64_t>();
  }

  Region rest_;
  bool ok_ = true;
};

}  // namespace wavelens::unwind
