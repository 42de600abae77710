#pragma once

#include <string>

#include "model/run.hpp"

namespace wavelens::model {

// Where to look for source that the recording lacks.
struct SourceSearch {
  std::vector<std::pair<std::string, std::string>> prefixes;  // the old and the new
  std::vector<std::string> directories;
  bool reads_original_paths = false;
};

struct OpenOptions {
  bool keeps_interpreter = false;  // the native frames of Python's own machinery, otherwise folded away
  bool keeps_sources = false;
  bool aligns_clocks = true;
  SourceSearch source_search;
};

// Throws Error, with what to name instead, unless it is one.
void check_is_recording(const std::string& path);

// Reads what is intact, seals what the recorder left unsealed, and lists the rest among the losses. Throws
// Error if the path is no recording, is of a newer format, or holds nothing readable.
Run open_recording(const std::string& path, const OpenOptions& options = {});

// Throws Error if it is no longer there.
format::Batch read_batch(const std::string& recording, const ChunkPlace& place);

// The name of the recording in the directory that was written to last. Throws Error if there is none.
std::string newest_recording(const std::string& directory);

}  // namespace wavelens::model
