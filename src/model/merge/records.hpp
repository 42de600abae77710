// Lists of plain records in a workspace, spread over the buckets of a stage.
#pragma once

#include <cstring>
#include <vector>

#include "model/merge/workspace.hpp"

namespace wavelens::model::merge {

template <class Record>
std::string_view bytes_of_records(std::span<const Record> records) {
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

template <class Record>
void append_records(std::string_view bytes, std::vector<Record>& records) {
  const size_t before = records.size();
  records.resize(before + bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data() + before), (records.size() - before) * sizeof(Record));
}

template <class Record>
std::vector<Record> records_in(const Workspace& workspace, Bucket bucket) {
  std::vector<Record> records;
  records.reserve(workspace.bytes_in(bucket) / sizeof(Record));
  workspace.for_each(bucket, [&](std::string_view bytes) { append_records(bytes, records); });
  return records;
}

// For one thread. It holds a bounded number, and what is left is lost unless it is flushed.
template <class Record>
class Scatter {
 public:
  Scatter(Workspace& workspace, Stage stage) : workspace_(workspace), stage_(stage) {}

  void add(uint32_t bucket, const Record& record) {
    constexpr size_t kMostHeld = (size_t{16} << 20) / sizeof(Record);
    if (bucket >= held_.size()) held_.resize(bucket + 1);
    held_[bucket].push_back(record);
    if (++count_ == kMostHeld) flush();
  }

  void flush() {
    for (uint32_t bucket = 0; bucket < held_.size(); ++bucket) {
      if (!held_[bucket].empty()) workspace_.put({stage_, bucket}, bytes_of_records<Record>(held_[bucket]));
    }
    held_.clear();
    count_ = 0;
  }

 private:
  Workspace& workspace_;
  Stage stage_;
  std::vector<std::vector<Record>> held_;
  size_t count_ = 0;
};

}  // namespace wavelens::model::merge
