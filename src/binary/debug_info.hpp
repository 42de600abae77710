#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/debug_search.hpp"
#include "binary/dwarf_frames.hpp"

namespace wavelens::binary {

DebugSearch debug_search_for(const ElfFile& binary, const std::string& path);

// Finds and holds a binary's debug information. A file that does not prove to be this binary's is passed
// over.
class DebugInfo {
 public:
  // `id` is the module's.
  DebugInfo(const ElfFile& binary, const DebugSearch& search, const std::string& id, const Effort& effort,
            Pager& pager);

  // Its `main` is null if there is no DWARF that can be used.
  DwarfFiles dwarf() const { return dwarf_; }
  // The separate file, which has the symbols that were stripped. Null if there is none.
  const ElfFile* separate_file() const { return separate_file_; }
  // Why DWARF that is there cannot be used, or empty.
  const std::string& fault() const { return fault_; }

 private:
  const ElfFile* keep(std::unique_ptr<ElfFile> file);
  bool try_separate(Fd file, const std::string& path);
  bool try_dwarf(const ElfFile& file, const std::string& path);
  const ElfFile* unpacked(const ElfFile& file, const std::string& id);

  const ElfFile& binary_;
  const DebugSearch& search_;
  const std::string& id_;
  const Effort& effort_;
  Pager& pager_;
  std::vector<std::unique_ptr<ElfFile>> files_;
  const ElfFile* separate_file_ = nullptr;
  DwarfFiles dwarf_;
  std::string fault_;
};

}  // namespace wavelens::binary
