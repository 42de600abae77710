#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "binary/die.hpp"
#include "binary/function_name.hpp"

namespace wavelens::binary {

Language language_of(Dwarf_Die unit);

// Spells the names of functions that DWARF gives no linkage name, as the demangler would have. GCC leaves
// it out for whatever is local to a file, and a function that was always inlined has no symbol either.
class DieNames {
 public:
  // `fallback` is for entries that units share, which have no language.
  std::string function(Dwarf_Die declaration, Language fallback);

 private:
  std::optional<Dwarf_Die> parent_of(Dwarf_Die die);
  const std::vector<Dwarf_Die>& children_of(Dwarf_Die parent);
  bool describes_types(Dwarf_Die unit);
  std::string cpp_function(Dwarf_Die declaration, int depth);
  std::string scope_prefix(Dwarf_Die die, int depth);
  std::string qualified(Dwarf_Die die, int depth);
  std::string parameters(Dwarf_Die function, int depth);
  std::string type(std::optional<Dwarf_Die> die, const std::string& declarator, int depth);

  // libdw has no links to parents, so they are found from the top, through these.
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
  std::unordered_map<const void*, bool> describes_types_;
};

}  // namespace wavelens::binary
