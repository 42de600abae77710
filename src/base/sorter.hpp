#pragma once

#include <algorithm>
#include <vector>

#include "base/index_file.hpp"

namespace wavelens {

// Sorts many lists of records at once in bounded memory, by spilling sorted runs to a file.
template <class Record>
class Sorter {
 public:
  Sorter(IndexFile& spill, size_t most_held) : spill_(spill), most_held_(most_held) {}

  size_t add_list() {
    lists_.emplace_back();
    return lists_.size() - 1;
  }

  void add(size_t list, const Record& record) {
    lists_[list].held.push_back(record);
    ++lists_[list].size;
    if (++held_count_ >= most_held_) spill();
  }

  size_t size(size_t list) const { return lists_[list].size; }

  // May be repeated.
  void for_each(size_t list, const auto& visit) {
    std::vector<Record>& held = lists_[list].held;
    sort(held);
    if (lists_[list].runs.empty()) {
      for (const Record& record : held) visit(record);
      return;
    }
    spill(lists_[list]);
    merge(lists_[list].runs, visit);
  }

 private:
  struct SpilledRun {
    uint64_t offset = 0;
    size_t count = 0;
  };
  struct List {
    std::vector<Record> held;
    std::vector<SpilledRun> runs;
    size_t size = 0;
  };
  struct Cursor {
    SpilledRun unread;
    std::vector<Record> records;
    size_t next = 0;

    const Record& record() const { return records[next]; }
  };

  // Records come nearly in order, which suits a merge sort better.
  static void sort(std::vector<Record>& records) {
    if (!std::is_sorted(records.begin(), records.end())) std::stable_sort(records.begin(), records.end());
  }

  void spill() {
    for (List& list : lists_) spill(list);
  }

  void spill(List& list) {
    if (list.held.empty()) return;
    sort(list.held);
    list.runs.push_back({spill_.append(std::as_bytes(std::span(list.held))), list.held.size()});
    held_count_ -= list.held.size();
    list.held = std::vector<Record>();
  }

  // Returns false at the end of its run.
  bool advance(Cursor& cursor) const {
    constexpr size_t kReadAtOnce = 2048;
    if (++cursor.next < cursor.records.size()) return true;
    cursor.next = 0;
    cursor.records.resize(std::min(cursor.unread.count, kReadAtOnce));
    spill_.read(cursor.unread.offset, std::as_writable_bytes(std::span(cursor.records)));
    cursor.unread.offset += cursor.records.size() * sizeof(Record);
    cursor.unread.count -= cursor.records.size();
    return !cursor.records.empty();
  }

  void merge(const std::vector<SpilledRun>& runs, const auto& visit) const {
    std::vector<Cursor> heap;
    for (const SpilledRun& run : runs) advance(heap.emplace_back(Cursor{run}));
    const auto is_later = [](const Cursor& a, const Cursor& b) { return b.record() < a.record(); };
    std::make_heap(heap.begin(), heap.end(), is_later);
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), is_later);
      Cursor& earliest = heap.back();
      bool has_more = true;
      do {
        visit(earliest.record());
        has_more = advance(earliest);
      } while (has_more && !is_later(earliest, heap.front()));
      has_more ? std::push_heap(heap.begin(), heap.end(), is_later) : heap.pop_back();
    }
  }

  IndexFile& spill_;
  size_t most_held_;
  size_t held_count_ = 0;
  std::vector<List> lists_;
};

}  // namespace wavelens
