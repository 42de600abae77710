#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "format/gpu_records.hpp"
#include "record/process_batch.hpp"

namespace wavelens::record {

// Puts the code objects that one process sends into the recording, and finds addresses in them.
class GpuCodeObjects {
 public:
  explicit GpuCodeObjects(ProcessBatch& out) : out_(out) {}

  // False if it makes no sense.
  bool add_piece(const ring::GpuCodePiece& piece, std::string_view bytes);

  // Where offsets in a function count from, or with no name those in the whole object.
  std::optional<Frame> start_of(uint64_t code, std::string_view function);
  bool has_function(uint64_t code, std::string_view function) const;

 private:
  struct Object {
    format::Module module;
    std::map<std::string, uint64_t, std::less<>> functions;
  };

  void store(uint64_t code, std::string_view bytes);

  ProcessBatch& out_;
  std::map<uint64_t, std::string> unfinished_;
  std::map<uint64_t, Object> objects_;  // paths refer to their modules
};

}  // namespace wavelens::record
