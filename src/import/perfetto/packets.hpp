// The packets of a Perfetto trace, one at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "import/input.hpp"

namespace wavelens::importers::pftrace {

constexpr size_t kMostPacketBytes = size_t{256} << 20;
constexpr size_t kMostUnpackedBytes = size_t{128} << 20;  // of one packet of compressed ones

// Whether the start of a file is that of a trace.
bool starts_with_packets(std::string_view head);

class PacketReader {
 public:
  explicit PacketReader(const Input& input) : stream_(input) {}

  // Valid until the next call, and empty at the end. Throws Damage.
  std::optional<std::string_view> next();

 private:
  bool fill(size_t size);

  ByteStream stream_;
  std::string buffer_;
  size_t used_ = 0;
  uint64_t buffer_offset_ = 0;  // in the file
};

// Each gives a further trace. They throw Malformed, also beyond kMostUnpackedBytes.
std::string unpack_zlib(std::string_view packed);
std::string unpack_zstd(std::string_view packed);

}  // namespace wavelens::importers::pftrace
