// The files of a recording's streams, and the first reading of them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/chunk_file.hpp"
#include "model/run_builder.hpp"

namespace wavelens::model::merge {

constexpr const char* kRecordingLosses = "recording";
constexpr const char* kCopyAgain =
    "If this is a copy, copy the whole directory again. Otherwise record again.";

// It is opened anew for each reading, because a run may have more streams than we may have open files. Only a
// part is held open, as the recorder may delete it at any time.
struct StreamFile {
  std::string name;  // without the directory
  uint64_t size = 0;
  int64_t changed_ns = 0;
  std::shared_ptr<format::ChunkReader> held;

  void transfer(auto& archive) { archive(name, size, changed_ns); }
};

using Stream = std::vector<StreamFile>;

std::vector<Stream> find_streams(const std::string& recording);
uint64_t bytes_of(std::span<const Stream> streams);

struct StreamObserver {
  std::function<void(const Segment&)> on_segment;
  std::function<void(uint64_t bytes)> on_progress;
};

// What cannot be read becomes a loss. Throws Error for a chunk of a newer format.
void read_stream(const std::string& recording, const Stream& stream, RunBuilder& builder,
                 const StreamObserver& observer);

// Throws Error if it is no longer there.
format::Batch read_batch_again(const std::string& recording, const ChunkPlace& place,
                               const format::ChunkReader* held = nullptr);

}  // namespace wavelens::model::merge
