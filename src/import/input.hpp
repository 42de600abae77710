// A file that another tool wrote, with gzip taken off.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/index_file.hpp"

namespace wavelens::importers {

// The rest of a file cannot be read, but what came before is good. The cause goes on from the file's name:
// "is cut off at byte 7". See Trace::salvage.
class Damage : public Error {
 public:
  explicit Damage(const std::string& cause, std::string remedy =
                                                "If this is a copy, copy it again. Otherwise let the program "
                                                "end normally, so that its profiler can finish the file.")
      : Error(cause, std::move(remedy)) {}
};

struct Input {
  static constexpr size_t kHeadBytes = 64 << 10;

  // Throws Error unless it is a regular file that can be read.
  Input(std::string file_path, bool was_named);

  std::string_view name() const { return base_name(path); }

  std::string path;
  bool is_named = false;  // by the user, and not just found in a folder
  bool is_gzipped = false;
  std::string head;  // the first kHeadBytes of its content; held only while it is being recognised
};

// The content from start to end, showing progress.
class ByteStream {
 public:
  explicit ByteStream(const Input& input);  // throws Error
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  // Fewer than `size` only at the end, or before damage to the gzip layer: the next call then throws Damage.
  size_t read(char* into, size_t size);

 private:
  struct State;

  size_t inflate_into(char* into, size_t size);
  size_t read_stored(char* into, size_t size);

  std::unique_ptr<State> state_;
};

// All of the content, for formats that are read by offsets. It takes no heap: a gzipped file is unpacked to
// disk, up to kMostUnpackedBytes and as far as it is intact.
class Content {
 public:
  static constexpr uint64_t kMostUnpackedBytes = uint64_t{64} << 30;

  explicit Content(const Input& input);  // throws Error

  std::string_view bytes() const { return mapping_.bytes(); }
  bool is_cut_off() const { return is_cut_off_; }  // its gzip layer is

 private:
  Mapping mapping_;
  bool is_cut_off_ = false;
};

}  // namespace wavelens::importers
