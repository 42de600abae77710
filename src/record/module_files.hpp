#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "format/ring_records.hpp"
#include "format/vocabulary.hpp"
#include "record/outside/unwind_file.hpp"
#include "record/seal/hits.hpp"

namespace wavelens::record {

// Keeps the files of loaded modules open, so that they can be sealed even if they are deleted or replaced, or
// lie in a mount namespace that has gone. References that it returns live as long as it does.
class ModuleFiles {
 public:
  ModuleFiles();

  // Keeps a file if it is ELF and new. Without a path, it goes by the one that it was opened with.
  void hold(Fd file, std::string_view path = {});
  // Opens what the process has mapped, whether or not it has been hit yet.
  void hold_mapped_files(uint32_t pid);

  const format::Module& resolve(uint32_t pid, const ring::ModuleRecord& record, std::string_view path);

  // For a module that has just been resolved, and is about to be patched. Returns its file, or -1.
  int expect_patching(const ring::ModuleRecord& record);

  // Of a module that has been resolved. Null if its file is not to be had.
  const UnwindFile* unwind_file(uint64_t fingerprint, std::span<const Elf64_Phdr> segments);
  void release_pages() const;
  // Of the ELF files that processes have been seen to map as code.
  std::set<std::string> binary_paths() const;

  // The module for all of a process's generated code. Call it again later: the perf map may not exist yet.
  const format::Module& generated_code(const format::Process& process, uint32_t own_pid);

  // `path` is as the interpreter has it, and need not be that of any file.
  const format::Module& python_file(uint32_t pid, const std::string& path);
  // Empty if it is not to be had.
  std::string python_source(const format::Module& module) const;

  // Sets the descriptor of each module whose file is held and still the same.
  void lend_files(Hits& hits) const;

 private:
  struct Held {
    Fd file;
    format::Module module;  // with no id until it is hit
    std::unique_ptr<UnwindFile> unwind;
  };

  void search(uint32_t pid, const ring::ModuleRecord& record, const std::string& path);
  bool is_held(uint64_t fingerprint) const;
  void recognise_patched(const ring::ModuleRecord& record, int file);
  uint64_t unpatched(uint64_t fingerprint) const;

  size_t descriptors_left_;
  std::map<uint64_t, Held> elf_;        // by fingerprint
  std::map<std::string, Held> others_;  // generated code and Python, by module id
  std::set<std::string> seen_mappings_;
  // Patching changes the fingerprint of a module that has no build id.
  std::set<std::pair<uint64_t, uint64_t>> patched_;  // where each was loaded, and the fingerprint of its file
  std::map<uint64_t, uint64_t> before_patching_;
};

}  // namespace wavelens::record
