#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "binary/elf_file.hpp"
#include "binary/plt.hpp"
#include "format/call_records.hpp"
#include "unwind/cfi.hpp"

namespace wavelens::binary {

struct Decoded;

constexpr std::string_view kEntryHook = "__cyg_profile_func_enter";

// Each finds its caller's library by its return address.
bool asks_who_called(std::string_view function);

// What a function's code does that bears on whether it can be traced.
struct Conduct {
  bool is_decodable = true;
  bool uses_return_address = false;  // itself, or by jumping to an import that is known to
  bool uses_red_zone = false;
  uint64_t after_entry_hook = 0;  // where its first call of that of -finstrument-functions returns
  std::vector<uint64_t> indirect_jumps;
  std::vector<uint64_t> jumps_out;
  std::vector<uint64_t>
      addresses;  // all others that it names, any of which may be a label or a table of them
};

// Reads the functions of one x86-64 module.
class ConductReader {
 public:
  explicit ConductReader(const ElfFile& binary);

  Conduct read(Range function);
  // Whether the stack there is as a call leaves it.
  bool is_entered_by_call(uint64_t address) const;
  // False only if the stack is known to be of another depth at each.
  bool may_jump_between(uint64_t one, uint64_t other) const;
  // With no number yet.
  ring::HookedFunction describe_hooked(uint64_t start, uint64_t after_entry_hook) const;
  const unwind::Table& table() const { return table_; }
  bool imports_hooks() const { return imports_hooks_; }

 private:
  void follow_flow(const Decoded& instruction, Range function, Conduct& conduct);
  bool touches_return_address(const Decoded& instruction) const;
  std::string_view import_called_by(const Decoded& instruction);

  const ElfFile& binary_;
  unwind::Table table_;
  PltReader plt_;
  std::map<uint64_t, std::string_view>
      imports_;  // by slot, of the few that matter, and by stub once it is met
  bool imports_hooks_ = false;
};

}  // namespace wavelens::binary
