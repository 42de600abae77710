// Sealing makes a recording stand alone: it adds the names and lines of every address that was hit, and the
// source and machine code of what was hot. It can be stopped at any point and run again.
#pragma once

#include <map>
#include <string>

#include "format/name_index.hpp"
#include "format/vocabulary.hpp"
#include "record/seal/hits.hpp"

namespace wavelens::record {

struct SealOptions {
  bool keep_source = true;
  // While the program runs, sealing stays small and silent: one thread, no progress and no downloads. Names
  // that a download could improve are looked up again by the next sealing that may download.
  bool in_background = false;
  bool keeps_all_code = false;  // of the functions that were hit, however cold
};

struct Sealed {
  // By module id, for every module in the hits: what the recording held, and what was found now. It is
  // complete even where the recording could not be written to. Left empty in the background, to save memory.
  std::map<std::string, format::NameIndex> names;
  // Binaries that are gone or have changed, damaged names files, and names that could not be stored.
  std::vector<format::Loss> losses;
};

// Opens no binary for a module whose hits are all sealed already. Throws Error only for a names file of a
// newer format. With no recording, nothing is stored.
Sealed seal(const std::string& recording, const Hits& hits, const SealOptions& options);

}  // namespace wavelens::record
