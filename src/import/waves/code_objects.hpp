#pragma once

#include <map>
#include <set>

#include "import/waves/decoder.hpp"
#include "import/waves/listing.hpp"

namespace wavelens::importers::waves {

// Fills a listing from .out files, with each function as it is first asked for.
class CodeObjects {
 public:
  // The paths are by the ids that the trace has for them.
  CodeObjects(Trace& trace, Listing& listing, std::map<int64_t, std::string> paths)
      : trace_(trace), listing_(listing), paths_(std::move(paths)) {}

  Decoder::Instruction instruction_at(abi::Pc pc);
  uint32_t line_at(abi::Pc pc);
  StringId function_at(abi::Pc pc);

 private:
  struct Known {
    uint32_t line = 0;
    uint32_t size = 0;
  };

  const Known* find(abi::Pc pc);
  void add_function_around(CodeAddress place);

  Trace& trace_;
  Listing& listing_;
  std::map<int64_t, std::string> paths_;
  std::map<CodeAddress, Known> known_;
  std::map<CodeAddress, uint64_t> tried_;  // the start and size of each function
};

}  // namespace wavelens::importers::waves
