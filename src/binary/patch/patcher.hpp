#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/patch/conduct.hpp"
#include "binary/patch/cross_references.hpp"
#include "binary/patch/prepared_entries.hpp"
#include "binary/patch/treatment.hpp"

namespace wavelens::binary {

// Decides which of a module's functions are safe to patch. Its arguments must outlive it.
class Patcher {
 public:
  Patcher(const ElfFile& binary, std::string_view path, const std::vector<ListedFunction>& functions);

  // `index` is in `functions`. A traced function finds a stand-in for its return address, which is good only
  // for going back there, however often: such a one `only_returns_there`.
  Treatment treat(size_t index, bool only_returns_there = false);

 private:
  SkipReason check(size_t index, bool only_returns_there, ring::Patch& patch);
  const Conduct& conduct_of(size_t index);
  std::optional<size_t> index_at(uint64_t address) const;
  bool may_be_fragment(size_t index);
  bool passes_on_return_address(size_t index, unsigned jumps_left);
  bool is_entered_inside(size_t index, const ring::Patch& patch);
  bool may_compute_label_in(size_t index, const ring::Patch& patch);
  bool has_table_entry_in(uint64_t table, Range function, Range forbidden) const;

  const ElfFile& binary_;
  const std::vector<ListedFunction>& functions_;
  SkipReason module_reason_;
  ConductReader reader_;
  std::optional<PreparedEntries> prepared_;  // in place of all the rest, for other processors than x86-64
  std::optional<CrossReferences> references_;
  std::vector<std::optional<Conduct>> conducts_;
};

}  // namespace wavelens::binary
