// Small readers of DWARF entries. Each gives an empty value for what is absent or malformed.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

#include "binary/addresses.hpp"

namespace wavelens::binary {

// Malformed references can form cycles, so every recursion through entries stops here.
constexpr int kMaxDieDepth = 1000;

// These two also look in the entries that this one is an instance or the definition of.
inline std::string_view text_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

inline bool has_attribute(Dwarf_Die die, unsigned name) {
  return dwarf_hasattr_integrate(&die, name) != 0;
}

inline std::optional<uint64_t> number_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

inline std::optional<Dwarf_Die> referred_die(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr(&die, name, &attribute), &target) == nullptr) return std::nullopt;
  return target;
}

// The declaration that an inlined call, a copy or a definition goes back to.
inline Dwarf_Die declaration_of(Dwarf_Die die) {
  for (int depth = 0; depth < kMaxDieDepth; ++depth) {
    std::optional<Dwarf_Die> next = referred_die(die, DW_AT_abstract_origin);
    if (!next) next = referred_die(die, DW_AT_specification);
    if (!next) break;
    die = *next;
  }
  return die;
}

void for_each_child(Dwarf_Die parent, auto&& visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(child);
}

// Leaves out code that the linker dropped, which it moves to the bottom or the top of the address space.
void for_each_range(Dwarf_Die die, uint64_t lowest_code_address, auto&& visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
    if (start >= lowest_code_address && start < end) visit(Range{start, end - start});
  }
}

}  // namespace wavelens::binary
