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

inline std::optional<uint64_t> number_attribute(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

inline std::optional<Dwarf_Die> referred_die(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, name, &attribute) == nullptr) return std::nullopt;
  // libdw follows DWARF 5's references to a shared file into the wrong file. GNU's form has the same bytes.
  if (attribute.form == DW_FORM_ref_sup4) attribute.form = DW_FORM_GNU_ref_alt;
  Dwarf_Die target;
  if (dwarf_formref_die(&attribute, &target) == nullptr) return std::nullopt;
  return target;
}

// Goes from an inlined call, a copy or a definition towards its declaration, until `is_wanted`.
Dwarf_Die trace_back(Dwarf_Die die, auto&& is_wanted) {
  for (int depth = 0; depth < kMaxDieDepth && !is_wanted(die); ++depth) {
    std::optional<Dwarf_Die> next = referred_die(die, DW_AT_abstract_origin);
    if (!next) next = referred_die(die, DW_AT_specification);
    if (!next) break;
    die = *next;
  }
  return die;
}

inline Dwarf_Die declaration_of(Dwarf_Die die) {
  return trace_back(die, [](Dwarf_Die&) { return false; });
}

// These three also look in the entries on the way to the declaration.
inline Dwarf_Die holder_of(Dwarf_Die die, unsigned name) {
  return trace_back(die, [name](Dwarf_Die& each) { return dwarf_hasattr(&each, name) != 0; });
}

inline std::string_view text_attribute(Dwarf_Die die, unsigned name) {
  die = holder_of(die, name);
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

inline bool has_attribute(Dwarf_Die die, unsigned name) {
  die = holder_of(die, name);
  return dwarf_hasattr(&die, name) != 0;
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
