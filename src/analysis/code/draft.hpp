// What a listing is made from: a recording's addresses, or another tool's rows.
#pragma once

#include <map>

#include "analysis/code/listing.hpp"
#include "format/name_index.hpp"

namespace wavelens::analysis {

struct Draft {
  struct Instruction {
    format::Disassembly code;
    bool has_address = true;
    std::vector<format::NamedFrame> frames;  // outermost first
    std::vector<format::NamedLoop> loops;    // likewise
    std::map<model::StringId, int64_t> values;
    int64_t in_calls = 0;
  };

  std::vector<Instruction> instructions;  // by address
  std::vector<std::string> notes;
};

// Each is defined in the file of its name.
Draft recorded_code(const model::Run& run, const CodeFunction& function);
Draft imported_code(const model::Run& run, const CodeFunction& function);

}  // namespace wavelens::analysis
