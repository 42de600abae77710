#pragma once

#include <map>
#include <vector>

#include "binary/patch/function_list.hpp"
#include "binary/patch/treatment.hpp"
#include "binary/plt.hpp"
#include "unwind/table.hpp"

namespace wavelens::binary {

// Plans for aarch64 and ppc64le. Their code is not analysed, so a function is traced only if the compiler
// prepared it. Its arguments must outlive it.
class PreparedEntries {
 public:
  static bool serves(const ElfFile& binary);

  PreparedEntries(const ElfFile& binary, const unwind::Table& table, bool imports_hooks);

  // A landmark is one of a few known functions of the system's libraries, and needs no preparing.
  Treatment treat(const ListedFunction& listed, bool is_landmark) const;

 private:
  uint32_t instruction_at(uint64_t address) const;
  uint64_t past_preamble(uint64_t start) const;
  bool has_listed_nop(uint64_t start, uint64_t address) const;
  bool is_movable(uint32_t instruction) const;
  uint64_t after_entry_hook(Range function) const;
  ring::HookedFunction describe_hooked(uint64_t start, uint64_t after_hook) const;

  const ElfFile& binary_;
  const unwind::Table& table_;
  PltReader plt_;
  bool is_aarch64_;
  bool imports_hooks_;
  std::vector<uint64_t> first_nops_;  // sorted
  std::map<uint64_t, unsigned> marks_;
};

}  // namespace wavelens::binary
