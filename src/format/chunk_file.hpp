// The container of every file in a recording: checksummed, compressed chunks, one after another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "format/codec.hpp"

namespace wavelens::format {

// Goes up only for a change that older readers cannot skip.
constexpr uint16_t kFormatVersion = 1;

// The most that a chunk may hold before compression. It bounds what a damaged file can make a reader
// allocate.
constexpr size_t kMaxPayloadBytes = size_t{256} << 20;

enum class Compression { kFastest = 1, kFast = 3, kSmall = 7 };  // zstd's levels

// The bytes of one whole chunk.
std::string make_chunk(const Payload& payload, Compression compression, uint16_t version = kFormatVersion);

// Adds a chunk to a file with one write, creating the file if need be. Returns 0 or the errno. A chunk that
// did not fit is taken back, so the file stays valid.
[[nodiscard]] int append_chunk(const std::string& path, const Payload& payload,
                               Compression compression = Compression::kFast);
[[nodiscard]] int append_made_chunk(const std::string& path, std::string_view chunk);

// Yields the intact chunks of a file, stepping over damage and counting it.
class ChunkReader {
 public:
  struct Chunk {
    uint64_t offset = 0;  // to give to read_at
    std::string payload;
  };

  // Throws Error if the file cannot be opened.
  explicit ChunkReader(std::string path);

  // Both throw Error for a chunk of a newer format version.
  std::optional<Chunk> next();
  std::optional<Chunk> read_at(uint64_t offset) const;

  uint64_t size() const { return size_; }
  // Stretches that were stepped over so far, and their bytes. A file that was cut short ends with one.
  uint64_t damaged_places() const { return damaged_places_; }
  uint64_t damaged_bytes() const { return damaged_bytes_; }

 private:
  std::optional<Chunk> read_at(uint64_t offset, uint64_t& end) const;
  uint64_t find_magic(uint64_t from) const;

  std::string path_;
  Fd file_;
  uint64_t size_ = 0;
  uint64_t position_ = 0;
  uint64_t damaged_places_ = 0;
  uint64_t damaged_bytes_ = 0;
};

}  // namespace wavelens::format
