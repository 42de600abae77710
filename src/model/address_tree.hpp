#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/pair_ids.hpp"
#include "base/string_pool.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::model {

// The call paths of many batches as one tree of addresses. Names come later, once every address is known.
// Rows are in the order in which they were first seen, so merging in steps gives the same tree as in one.
class AddressTree {
 public:
  AddressTree();

  // For each node of the batch, its node here. 0 and kMissingStack keep their meaning.
  std::vector<uint32_t> add(const format::Batch& batch);

  // Only its strings, modules, locations and nodes are filled.
  const format::Batch& rows() const { return rows_; }
  format::Batch take_rows() { return std::move(rows_); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t add_module(const format::Module& module);
  uint32_t add_location(format::Location row, const format::Batch& batch,
                        const std::vector<uint32_t>& modules);
  format::StringId add_string(std::string_view text);

  format::Batch rows_;
  StringPool strings_;
  std::map<std::string, uint32_t> module_ids_;
  // By module, and then by address or by Python function and line.
  std::vector<tsl::robin_map<uint64_t, uint32_t, MixedHash>> code_ids_;
  // Of labels and named frames.
  std::map<std::tuple<format::LocationKind, uint32_t, uint64_t, StringId, StringId, format::FrameKind>,
           uint32_t>
      other_ids_;
  PairIds node_ids_;
};

}  // namespace wavelens::model
