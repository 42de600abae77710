#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>

#include "format/ring_records.hpp"

namespace wavelens::record {

struct ProcessBatch;
class RingTranslator;

// Reads one process's records of one ring::Topic, from all of its rings, into its batch.
class TopicReader {
 public:
  virtual ~TopicReader() = default;

  // The bytes are not to be trusted. Returns false if they make no sense.
  virtual bool on_record(RingTranslator& ring, std::string_view bytes) = 0;
  // Every ring has been drained once more, one after another.
  virtual void after_drain() {}
  // The batch is about to be taken, and its ids to become void.
  virtual void before_batch(bool /*is_last*/) {}
  // The process is being described as it hangs, in the fault with that number.
  virtual void add_to_snapshot(int64_t /*fault*/) {}
};

// A reader is made when a process first writes to its topic.
using TopicFactory = std::function<std::unique_ptr<TopicReader>(ProcessBatch&)>;
using TopicFactories = std::array<TopicFactory, static_cast<size_t>(ring::Topic::kCount)>;

// Takes a value off the front of a record's bytes, if there are enough.
template <class Value>
bool take_value(std::string_view& bytes, Value& value) {
  if (bytes.size() < sizeof value) return false;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return true;
}

}  // namespace wavelens::record
