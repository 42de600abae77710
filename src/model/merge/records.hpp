// Lists of records in a workspace, spread over the buckets of a stage.
#pragma once

#include <vector>

#include "model/merge/coders.hpp"
#include "model/merge/workspace.hpp"

namespace wavelens::model::merge {

template <class Coder>
void decode_records(std::string_view bytes, std::vector<typename Coder::Record>& records) {
  for (Coder coder; !bytes.empty();) records.push_back(coder.take(bytes));
}

template <class Coder>
std::vector<typename Coder::Record> records_in(const Workspace& workspace, Bucket bucket) {
  constexpr size_t kUsualLeastBytes = 12;
  std::vector<typename Coder::Record> records;
  records.reserve(workspace.bytes_in(bucket) / kUsualLeastBytes);
  workspace.for_each(bucket, [&](std::string_view bytes) { decode_records<Coder>(bytes, records); });
  return records;
}

// For one thread. It holds a bounded number, and what is left is lost unless it is flushed.
template <class Coder>
class Scatter {
 public:
  Scatter(Workspace& workspace, Stage stage) : workspace_(workspace), stage_(stage) {}

  void add(uint32_t bucket, const typename Coder::Record& record) {
    constexpr size_t kMostHeld = 1'000'000;
    if (bucket >= held_.size()) held_.resize(bucket + 1);
    held_[bucket].coder.put(record, held_[bucket].bytes);
    if (++count_ == kMostHeld) flush();
  }

  void flush() {
    for (uint32_t bucket = 0; bucket < held_.size(); ++bucket) {
      if (!held_[bucket].bytes.empty()) workspace_.put({stage_, bucket}, held_[bucket].bytes);
    }
    held_.clear();
    count_ = 0;
  }

 private:
  struct List {
    Coder coder;
    std::string bytes;
  };

  Workspace& workspace_;
  Stage stage_;
  std::vector<List> held_;
  size_t count_ = 0;
};

}  // namespace wavelens::model::merge
