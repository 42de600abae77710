#include "format/ring.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "format/ring_records.hpp"

namespace wavelens::ring {
namespace {

class Ring : public testing::Test {
 protected:
  static constexpr size_t kCapacity = 1024;
  Positions positions{};
  std::vector<uint8_t> bytes = std::vector<uint8_t>(kCapacity);
  Writer writer{positions, bytes.data(), kCapacity};
  Reader reader{positions, bytes.data(), kCapacity};
};

TEST_F(Ring, RecordsOfAnySizeArriveWholeAndInOrder) {
  constexpr uint64_t kCount = 20'000;
  std::thread producer([&] {
    for (uint64_t number = 0; number < kCount; ++number) {
      uint8_t* extra = nullptr;
      while ((extra = writer.add(NameRecord{number}, number % 200, 0)) == nullptr) std::this_thread::yield();
      std::memset(extra, static_cast<int>(number), number % 200);
      writer.publish();
    }
  });
  uint64_t expected = 0;
  const auto check = [&](uint32_t, const uint8_t* body, size_t size) {
    std::string wanted(reinterpret_cast<const char*>(&expected), sizeof expected);
    wanted.append(expected % 200, static_cast<char>(expected));
    EXPECT_EQ(std::string(reinterpret_cast<const char*>(body), size), wanted);
    return ++expected != 0;
  };
  for (; expected < kCount; std::this_thread::yield()) EXPECT_FALSE(reader.drain(check).was_damaged);
  producer.join();
}

TEST_F(Ring, AFullRingRefusesAndKeepsItsSpareRoom) {
  int added = 0;
  while (writer.add(NameRecord{}, 0, 512) != nullptr) ++added;
  EXPECT_EQ(added, 32);
  EXPECT_NE(writer.add(NameRecord{}, 0, 0), nullptr);
}

TEST_F(Ring, TheReaderSkipsWhatWasOverwrittenAndGoesOn) {
  int seen = 0;
  const auto count = [&](uint32_t, const uint8_t*, size_t) { return ++seen != 0; };
  writer.add(NameRecord{}, 0, 0);
  writer.publish();
  std::fill(bytes.begin(), bytes.end(), 0xFF);
  EXPECT_TRUE(reader.drain(count).was_damaged);
  writer.add(NameRecord{}, 0, 0);
  writer.publish();
  EXPECT_FALSE(reader.drain(count).was_damaged);
  EXPECT_EQ(seen, 1);
}

}  // namespace
}  // namespace wavelens::ring
