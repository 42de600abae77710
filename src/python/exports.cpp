#include "python/exports.hpp"

#include <elf.h>

#include <algorithm>

#include "python/peek.hpp"

namespace wavelens::python {
namespace {

constexpr uint32_t kMostSymbols = 1U << 22;

}  // namespace

Exports::Exports(unwind::Memory& memory, uint64_t bias, uint64_t dynamic) : memory_(memory), bias_(bias) {
  for (Elf64_Dyn entry; (entry = peek<Elf64_Dyn>(memory, dynamic)).d_tag != DT_NULL;
       dynamic += sizeof entry) {
    // glibc relocates these entries in place, and musl does not.
    const uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < bias ? bias : 0);
    if (entry.d_tag == DT_SYMTAB) symbols_ = address;
    if (entry.d_tag == DT_STRTAB) strings_ = address;
    if (entry.d_tag == DT_GNU_HASH) gnu_hash_ = address;
    if (entry.d_tag == DT_HASH) plain_hash_ = address;
  }
}

Exports::Symbol Exports::find(std::string_view name) const {
  return gnu_hash_ != 0 ? find_by_gnu_hash(name) : find_in_all(name);
}

Exports::Symbol Exports::find_by_gnu_hash(std::string_view name) const {
  struct Header {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
  };
  const auto header = peek<Header>(memory_, gnu_hash_);
  if (header.bucket_count == 0) return {};
  uint32_t hash = 5381;
  for (const char c : name) hash = hash * 33 + static_cast<uint8_t>(c);

  const uint64_t buckets = gnu_hash_ + sizeof header + uint64_t{header.filter_words} * sizeof(uint64_t);
  const uint64_t chains = buckets + uint64_t{header.bucket_count} * sizeof hash;
  uint32_t index = peek<uint32_t>(memory_, buckets + hash % header.bucket_count * sizeof hash);
  for (; index != 0 && index >= header.first_symbol && index < kMostSymbols; ++index) {
    const auto link = peek<uint32_t>(memory_, chains + (index - header.first_symbol) * sizeof hash);
    const Symbol symbol = (link | 1) == (hash | 1) ? symbol_if_named(index, name) : Symbol{};
    if (symbol.address != 0 || link % 2 != 0 || link == 0) return symbol;
  }
  return {};
}

// The older table is rare now, and serves only to count the symbols.
Exports::Symbol Exports::find_in_all(std::string_view name) const {
  const uint32_t count = plain_hash_ == 0 ? 0 : peek<uint32_t>(memory_, plain_hash_ + sizeof(uint32_t));
  for (uint32_t index = 1; index < count && index < kMostSymbols; ++index) {
    if (const Symbol symbol = symbol_if_named(index, name); symbol.address != 0) return symbol;
  }
  return {};
}

Exports::Symbol Exports::symbol_if_named(uint32_t index, std::string_view name) const {
  const auto symbol = peek<Elf64_Sym>(memory_, symbols_ + index * sizeof(Elf64_Sym));
  if (symbol.st_shndx == SHN_UNDEF) return {};
  char text[32];
  uint64_t place = strings_ + symbol.st_name;
  for (size_t size = 0; !name.empty(); place += size, name.remove_prefix(size)) {
    size = std::min(name.size(), sizeof text);
    if (!memory_.read(place, text, size) || !name.starts_with(std::string_view(text, size))) return {};
  }
  if (peek<char>(memory_, place) != 0) return {};
  return {bias_ + symbol.st_value, symbol.st_size};
}

}  // namespace wavelens::python
