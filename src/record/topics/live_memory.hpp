#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <map>
#include <vector>

#include "base/hash.hpp"
#include "record/paths.hpp"

namespace wavelens::record {

// The blocks and mappings that one process has in use, and what each call path had of them at the peak.
class LiveMemory {
 public:
  struct Piece {
    uint64_t address;
    uint64_t bytes;  // for a sampled block, all that it stands for
    KeptPath path;
  };

  // Each replaces whatever was there, whose release must have been missed.
  void add_block(const Piece& block);
  void add_mapping(const Piece& mapping);
  // These give what they removed. A block that was not there has the address 0.
  void remove_block(uint64_t address, Piece& removed);
  std::vector<Piece> remove_range(uint64_t start, uint64_t size);

  uint64_t bytes() const { return bytes_; }
  uint64_t peak_bytes() const { return peak_bytes_; }

  // Calls visit(path, bytes now, bytes at the peak).
  template <class Visitor>
  void for_each_path(Visitor visit) const {
    for (KeptPath path = 0; path < uses_.size(); ++path) {
      const Use& use = uses_[path];
      visit(path, use.bytes, use.peak == peak_bytes_ ? use.bytes_at_peak : use.bytes);
    }
  }

 private:
  static constexpr size_t kFirstBuckets = 8192;  // so that a small heap has hardly any collisions

  // A new peak copies nothing. Instead a path notes what it had when it first changes after one.
  struct Use {
    uint64_t bytes = 0;
    uint64_t bytes_at_peak = 0;
    uint64_t peak = 0;  // the one that bytes_at_peak is of
  };
  struct Owned {
    uint64_t bytes;
    KeptPath path;
  };

  void change(KeptPath path, uint64_t added, uint64_t removed);

  tsl::robin_map<uint64_t, Owned, MixedHash> blocks_{kFirstBuckets};
  std::map<uint64_t, Owned> mappings_;
  std::vector<Use> uses_;  // by path
  uint64_t bytes_ = 0;
  uint64_t peak_bytes_ = 0;
};

}  // namespace wavelens::record
