#pragma once

#include <map>
#include <string>
#include <string_view>

#include "format/gpu_records.hpp"
#include "record/process_batch.hpp"

namespace wavelens::record {

// Writes one process's thread traces and their code objects into the recording, under rocprofv3's names.
class GpuTraceFiles {
 public:
  explicit GpuTraceFiles(ProcessBatch& out) : out_(out) {}

  void add_trace(const ring::GpuTracePiece& piece, std::string_view bytes);
  void add_code(const ring::GpuCodePiece& piece, std::string_view bytes);
  void finish();

 private:
  struct Unfinished {
    Fd file;
    uint64_t size = 0;
  };

  void add(const std::string& name, uint64_t offset, uint64_t whole_size, std::string_view bytes);
  std::string path_of(std::string_view name) const;

  ProcessBatch& out_;
  std::map<std::string, Unfinished> unfinished_;  // by name
};

}  // namespace wavelens::record
