#include "format/chunk_file.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "base/error.hpp"
#include "scratch_directory.hpp"

namespace wavelens::format {
namespace {

class ChunkFile : public testing::Test {
 protected:
  std::string read_all(const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    ChunkReader reader(path);
    std::string payloads;
    while (const auto chunk = reader.next()) payloads += chunk->payload;
    damaged_bytes = reader.damaged_bytes();
    return payloads;
  }

  ScratchDirectory scratch;
  const std::string path = scratch / "file";
  const std::string first = make_chunk({"one"}, Compression::kFast);
  const std::string second = make_chunk({"t", "wo"}, Compression::kFast);
  const std::string third = make_chunk({"three"}, Compression::kSmall);
  uint64_t damaged_bytes = 0;
};

TEST_F(ChunkFile, AppendedChunksCanBeReadAtTheirOffsets) {
  ASSERT_EQ(append_chunk(path, {"one"}), 0);
  ASSERT_EQ(append_chunk(path, {std::string(100'000, 'x'), std::string(600, 'y')}), 0);
  EXPECT_EQ(ChunkReader(path).read_at(first.size()).value().payload.size(), 100'600U);
}

TEST_F(ChunkFile, EveryPrefixYieldsItsWholeChunks) {
  for (size_t kept = 0; kept < second.size(); ++kept) {
    EXPECT_EQ(read_all(first + second.substr(0, kept)), "one");
    EXPECT_EQ(damaged_bytes, kept);
  }
}

TEST_F(ChunkFile, AnyChangedByteCostsOnlyItsChunk) {
  for (size_t at = 0; at < second.size(); ++at) {
    std::string bytes = first + second + third;
    bytes[first.size() + at] ^= 0x10;
    EXPECT_EQ(read_all(bytes), "onethree");
    EXPECT_EQ(damaged_bytes, second.size());
  }
}

TEST_F(ChunkFile, ANewerVersionIsAnErrorAndNotDamage) {
  EXPECT_THROW(read_all(make_chunk({"x"}, Compression::kFast, kFormatVersion + 1)), Error);
}

}  // namespace
}  // namespace wavelens::format
