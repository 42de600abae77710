// The sections of a CUDA core dump, and the rows of its tables, as NVIDIA's cudacoredump.h describes them.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace wavelens::importers::cuda {

enum class Part : uint32_t {
  kLocalMemory = 0x80000003,
  kSharedMemory,
  kRegisters,
  kCode,
  kLoadedCode,  // the same with the addresses that it had on the device
  kCalls,
  kDevices,
  kContexts,
  kSms,
  kGrids,
  kBlocks,
  kWarps,
  kLanes,
  kModules,
  kPredicates,
  kParameters,
  kUniformRegisters,
  kUniformPredicates,
};

// Each is the start of NVIDIA's row, with its names. An older driver's rows are shorter.
// NOLINTBEGIN(readability-identifier-naming)
struct CudbgGridTableEntry {
  uint64_t gridId64, contextId, function, functionEntry;
};
struct CudbgSmTableEntry {
  uint32_t smId, padding0, exception, errorPCValid;
  uint64_t errorPC;
};
struct CudbgCTATableEntry {
  uint64_t gridId64;
  uint32_t blockIdxX, blockIdxY, blockIdxZ;
};
struct CudbgWarpTableEntry {
  uint64_t errorPC;
  uint32_t warpId, validLanesMask, activeLanesMask, isWarpBroken, errorPCValid;
};
struct CudbgThreadTableEntry {
  uint64_t virtualPC, physPC;
  uint32_t ln, threadIdxX, threadIdxY, threadIdxZ, exception, callDepth, syscallCallDepth;
};
struct CudbgBacktraceTableEntry {
  uint64_t returnAddress, virtualReturnAddress;
  uint32_t level;
};
// NOLINTEND(readability-identifier-naming)

struct Section {
  Part part{};
  uint32_t parent = 0;  // the section with the table that it belongs to
  uint32_t parent_row = 0;
  uint32_t index = 0;
  uint64_t address = 0;
  uint64_t row_bytes = 0;
  std::string_view bytes;

  size_t row_count() const { return row_bytes < sizeof(uint64_t) ? 0 : bytes.size() / row_bytes; }
  template <class Row>
  Row row(size_t number) const {
    Row result{};
    std::memcpy(&result, bytes.data() + number * row_bytes, std::min<uint64_t>(sizeof result, row_bytes));
    return result;
  }
};

bool is_dump(std::string_view head);

class DumpFile {
 public:
  // The bytes must outlive it.
  explicit DumpFile(std::string_view bytes);

  bool is_cut_off() const { return is_cut_off_; }
  // All that are of that part.
  std::vector<Section> all(Part part) const;
  // An empty one if there is none.
  Section child(Part part, const Section& table, size_t row) const;

 private:
  std::vector<Section> sections_;  // by part, parent and row
  bool is_cut_off_ = false;
};

}  // namespace wavelens::importers::cuda
