// Which of its tables a CSV file of rocprofv3, rocprofv2, rocprof or ROCm Compute Profiler holds.
#pragma once

#include <optional>

#include "import/syntax/csv.hpp"

namespace wavelens::importers::amd {

// In the order in which they are read.
enum class CsvKind : uint8_t {
  kSystem,
  kPeaks,  // roofline.csv
  kAgents,
  kCounters,    // a row for each counter of each dispatch
  kDispatches,  // a row for each dispatch, perhaps with a column for each counter
  kCalls,
  kCopies,
  kMemory,
  kPcSamples,
  kStats,
};

std::optional<CsvKind> kind_of(const CsvHeader& header);
bool is_known_header(const CsvHeader& header);

// In a table of kDispatches.
std::vector<CsvHeader::Column> counter_columns(const CsvHeader& header);

// The name of a file, less the words that say which table it holds. Files of one process share it.
std::string prefix_of(std::string_view file_name);

}  // namespace wavelens::importers::amd
