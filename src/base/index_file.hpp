#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace wavelens {

// A new file that is written in any order. All but `reserve` throw Error if they fail.
class IndexFile {
 public:
  explicit IndexFile(int fd) : fd_(fd) {}

  // Returns the offset.
  uint64_t reserve(uint64_t bytes) { return std::exchange(size_, size_ + bytes); }
  uint64_t size() const { return size_; }

  void write(uint64_t offset, std::span<const std::byte> bytes) const;
  void read(uint64_t offset, std::span<std::byte> bytes) const;
  uint64_t append(std::span<const std::byte> bytes);

 private:
  int fd_;
  uint64_t size_ = 0;
};

// Fills a reserved part of a file with a known number of records.
template <class Record>
class RecordWriter {
 public:
  RecordWriter(IndexFile& file, size_t count)
      : file_(file), offset_(file.reserve(count * sizeof(Record))), missing_(count) {}

  // Returns whether it was the last.
  bool add(const Record& record) {
    constexpr size_t kMostHeld = (256 << 10) / sizeof(Record);
    held_.push_back(record);
    if (--missing_ == 0 || held_.size() == kMostHeld) {
      file_.write(offset_, std::as_bytes(std::span(held_)));
      offset_ += held_.size() * sizeof(Record);
      held_.clear();
    }
    return missing_ == 0;
  }

 private:
  IndexFile& file_;
  uint64_t offset_;
  size_t missing_;
  std::vector<Record> held_;
};

// A whole file, read-only. It outlasts the descriptor.
class Mapping {
 public:
  Mapping() = default;
  explicit Mapping(int fd);  // throws Error
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace wavelens
