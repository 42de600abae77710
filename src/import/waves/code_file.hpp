#pragma once

#include <map>

#include "import/syntax/json.hpp"
#include "import/waves/listing.hpp"

namespace wavelens::importers::waves {

// The code.json of a UI folder: the listing, with the totals of a thread trace or of PC sampling.
class CodeFile {
 public:
  CodeFile(Trace& trace, Listing& listing) : trace_(trace), listing_(listing) {}

  void read(const Input& input);

  // The listing's line for the number that a wave's file has.
  uint32_t line_of(int64_t number);

  // Once the waves are in the listing.
  void write(ProcessId process);

 private:
  struct Row {
    std::string text;
    std::string source;
    int64_t number = 0;
    CodeAddress place;
    Listing::Costs costs{0, -1, -1, -1};
    int64_t issued = 0;
    int64_t stalled = 0;
    std::vector<int64_t> reasons;
    uint32_t line = 0;
  };

  static Row read_row(JsonReader& json);
  void make_up_for_missing_waves();
  void write_samples(ProcessId process);

  Trace& trace_;
  Listing& listing_;
  std::vector<Row> rows_;  // only those of instructions
  std::map<int64_t, uint32_t> lines_;
};

}  // namespace wavelens::importers::waves
