#include "unwind/table.hpp"

namespace wavelens::unwind {
namespace {

struct Index {
  uint64_t entries_address = 0;
  Region rows;  // sorted pairs: a function's start and its entry, as 32-bit offsets from the index
};

constexpr size_t kRowBytes = 8;

Index read_index(const Region& region) {
  constexpr uint8_t kSortedOffsets = 0x3B;  // the one form that linkers write
  Reader reader(region);
  if (reader.byte() != 1) return {};
  const uint8_t address_encoding = reader.byte();
  const uint8_t count_encoding = reader.byte();
  if (reader.byte() != kSortedOffsets) return {};
  const uint64_t entries_address = reader.pointer(address_encoding, region.address);
  const uint64_t count = reader.number(count_encoding);
  if (!reader.ok() || count > reader.rest().size / kRowBytes) return {};
  return {entries_address, reader.take(count * kRowBytes)};
}

// The address of the entry of the last function that starts at or before `pc`, or 0.
uint64_t search(const Region& index, uint64_t pc) {
  const Region rows = read_index(index).rows;
  const auto cell = [&](size_t row, size_t column) {
    int32_t offset = 0;
    std::memcpy(&offset, rows.bytes + row * kRowBytes + column * sizeof offset, sizeof offset);
    return index.address + offset;
  };
  size_t low = 0;
  size_t high = rows.size / kRowBytes;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (cell(middle, 0) <= pc) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? 0 : cell(low - 1, 1);
}

Reader record_at(const Region& entries, uint64_t address) {
  Reader reader(entries.from(address));
  uint64_t length = reader.fixed<uint32_t>();
  if (length == UINT32_MAX) length = reader.fixed<uint64_t>();
  return Reader(reader.take(length));
}

void read_augmentation(const uint8_t* letters, Reader data, Entry& entry) {
  for (; *letters != 0; ++letters) {
    if (*letters == 'R') entry.pointer_encoding = data.byte();
    if (*letters == 'P') data.number(data.byte());
    if (*letters == 'P') entry.may_land_exceptions = true;
    if (*letters == 'L') data.byte();
    if (*letters == 'S') entry.is_signal_frame = true;
  }
}

bool read_shared_entry(Reader reader, Entry& entry, bool& is_augmented) {
  if (reader.fixed<uint32_t>() != 0) return false;
  const uint8_t version = reader.byte();
  const uint8_t* letters = reader.rest().bytes;
  while (reader.byte() != 0) continue;
  if (!reader.ok() || (version != 1 && version != 3)) return false;
  is_augmented = letters[0] == 'z';
  if (!is_augmented && letters[0] != 0) return false;

  entry.code_alignment = reader.uleb();
  entry.data_alignment = reader.sleb();
  entry.return_register = version == 1 ? reader.byte() : reader.uleb();
  if (is_augmented) read_augmentation(letters, Reader(reader.take(reader.uleb())), entry);
  entry.shared_program = reader.rest();
  return reader.ok();
}

}  // namespace

uint64_t Table::entries_address() const {
  return read_index(index).entries_address;
}

bool Table::find(uint64_t pc, Entry& entry) const {
  return read_entry(search(index, pc), entry) && pc - entry.start < entry.size;
}

bool Table::read_entry(uint64_t address, Entry& entry) const {
  entry = {};
  Reader reader = record_at(entries, address);
  const uint64_t position = reader.rest().address;
  const auto distance_to_shared = reader.fixed<uint32_t>();
  bool is_augmented = false;
  if (distance_to_shared == 0) return false;
  if (!read_shared_entry(record_at(entries, position - distance_to_shared), entry, is_augmented))
    return false;

  entry.start = reader.pointer(entry.pointer_encoding);
  entry.size = reader.number(entry.pointer_encoding);
  if (is_augmented) reader.take(reader.uleb());
  entry.program = reader.rest();
  return reader.ok();
}

}  // namespace wavelens::unwind
