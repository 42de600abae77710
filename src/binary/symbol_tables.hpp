#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/elf_file.hpp"
#include "binary/pager.hpp"

namespace wavelens::binary {

struct Symbol {
  Range range;
  std::string_view strings_from_name;  // measuring the name would read a page that is seldom needed
  bool is_local = false;
  // Where the code of a symbol that has no size ends at the latest. 0 if its table leaves functions out.
  uint64_t limit = 0;

  explicit operator bool() const { return !strings_from_name.empty(); }
  // Without its version.
  std::string_view name() const;
};

// Where there are aliases, each is the one that callers write: `read`, not `__GI___libc_read`.
struct SymbolMatch {
  Symbol covering;
  Symbol preceding;  // the nearest that starts at or below the address, whatever its size
};

// The code symbols of a binary and its debug files, which must outlive this.
class SymbolTables {
 public:
  explicit SymbolTables(Pager& pager) : pager_(pager) {}

  void add_dynamic(const ElfFile& file);
  // Returns whether the file has a .symtab.
  bool add_static(const ElfFile& file);

  // One for each address.
  std::vector<SymbolMatch> match(Addresses addresses) const;
  // In no order, and once for each alias.
  std::vector<uint64_t> starts() const;
  // Fills in the start of each name that is the name of one function only.
  void find_starts(std::unordered_map<std::string_view, uint64_t>& starts) const;
  // The source files that the objects were made from.
  std::vector<std::string_view> file_names() const;

 private:
  struct Table {
    const ElfFile* file;
    Elf_Data* rows;
    std::string_view strings;
    bool has_locals;
  };

  void for_each_function(auto&& visit) const;
  void keep_better(Symbol& kept, const Symbol& other) const;

  Pager& pager_;
  std::vector<Table> tables_;
};

}  // namespace wavelens::binary
