#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "format/ring_records.hpp"
#include "record/module_files.hpp"
#include "record/paths.hpp"
#include "record/python/scopes.hpp"

namespace wavelens::record {

// A code object, ready to turn instructions into frames.
class PythonCode {
 public:
  PythonCode(Place* function, const ring::PythonCodeRecord& record, std::string_view line_table)
      : function_(function),
        first_line_(record.first_line),
        minor_version_(record.minor_version),
        table_(line_table) {}

  Frame frame_at(uint32_t instruction);

 private:
  Place* function_;
  uint32_t first_line_;
  unsigned minor_version_;
  std::string table_;
  std::map<uint32_t, uint32_t> lines_;  // by instruction, of those asked for so far
};

// Reads the descriptions of one process's code objects.
class PythonCodes {
 public:
  PythonCodes(ModuleFiles& files, Paths& paths) : files_(files), paths_(paths) {}

  // Null if it makes no sense.
  std::unique_ptr<PythonCode> read(uint32_t pid, const ring::PythonCodeRecord& record,
                                   std::string_view bytes);

 private:
  struct File {
    const format::Module* module = nullptr;
    std::unique_ptr<PythonScopes> scopes;
  };

  ModuleFiles& files_;
  Paths& paths_;
  std::map<std::string, File> known_;  // by co_filename
};

}  // namespace wavelens::record
