// The formats that can be read.
#pragma once

#include <span>
#include <string_view>

#include "import/input.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers {

struct Reader {
  std::string_view name;   // of its fuzz target
  std::string_view title;  // for people
  // By the input's head, never by its name alone.
  bool (*recognises)(const Input& input);
  // Gets all the files that it recognised, in order of their paths. Throws Error if it can make nothing of
  // them.
  void (*read)(std::span<const Input> inputs, Trace& trace);
  bool is_supplement = false;  // it holds what the trace beside it does not
};

// Tools write one run in several formats side by side. Of those in one folder, only the earliest here is
// read.
std::span<const Reader* const> all_readers();

extern const Reader kRocpd;
extern const Reader kRocprofJson;
extern const Reader kRocprofCsv;
extern const Reader kHpctoolkit;
extern const Reader kPerfetto;
extern const Reader kTimemory;
extern const Reader kCudaDump;
extern const Reader kDebugAgent;
extern const Reader kChrome;
extern const Reader kFolded;
extern const Reader kThreadTrace;

}  // namespace wavelens::importers
