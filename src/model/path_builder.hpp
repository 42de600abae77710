#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <string>
#include <vector>

#include "base/pair_ids.hpp"
#include "format/name_index.hpp"
#include "format/vocabulary.hpp"
#include "model/call_paths.hpp"

namespace wavelens::model {

using NamesByModule = std::map<std::string, format::NameIndex>;

// Makes the call tree in two steps, because names are known only once every address is: paths of addresses
// are merged batch by batch, and then each address is expanded into its frames.
class PathBuilder {
 public:
  PathBuilder(StringPool& strings, CallPaths& paths);

  // For each node of the batch, the id of its path of addresses. 0 and kMissingStack keep their meaning.
  std::vector<uint32_t> add(const format::Batch& batch);

  // Otherwise the interpreter's native frames are left out of paths that have Python frames.
  void keep_interpreter() { keeps_interpreter_ = true; }

  // Fills the tree. Returns the stack of each path of addresses.
  std::vector<StackId> finish(const NamesByModule& names);

  FrameId frame(FrameKind kind, const Function& function, StringId file = 0, uint32_t line = 0);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Module {
    std::string id;
    StringId name = 0;
    StringId python_file = 0;
    tsl::robin_map<uint64_t, uint32_t, MixedHash> locations;  // by address, or by function and line
  };
  struct Location {
    uint32_t module = kNone;  // none for a label
    StringId name = 0;        // of a label or a Python function
    uint64_t address = 0;     // or a Python line
    FrameId named = 0;        // in place of all these
  };
  // The frames of location i are frames[starts[i]] up to frames[starts[i + 1]].
  struct Expansion {
    std::vector<FrameId> frames;
    std::vector<size_t> starts = {0};
  };

  uint32_t add_module(const format::Module& module);
  uint32_t add_code(uint32_t module, uint64_t address);
  uint32_t add_python(uint32_t module, std::string_view function, uint64_t line);
  uint32_t add_label(std::string_view label);
  uint32_t add_named(const format::Location& row, const std::vector<std::string>& texts);
  uint32_t add_node(uint32_t parent, uint32_t location);
  bool is_python(const Location& location) const {
    return location.module != kNone && modules_[location.module].python_file != 0;
  }
  Expansion expand_locations(const NamesByModule& names);
  std::vector<bool> interpreter_frames() const;
  StackId without_inlined_leaves(StackId stack) const;
  void append_frames(const Location& location, const format::NameIndex* names, std::vector<FrameId>& frames);

  StringPool& strings_;
  CallPaths& paths_;
  std::vector<Module> modules_;
  std::map<std::string, uint32_t> module_ids_;
  std::vector<Location> locations_;
  std::map<StringId, uint32_t> label_ids_;
  tsl::robin_map<uint64_t, uint32_t, MixedHash> named_ids_;  // by frame
  std::vector<format::Node> nodes_{format::Node{}};
  PairIds node_ids_;
  PairIds function_ids_;
  PairIds line_ids_;
  size_t line_count_ = 0;
  PairIds frame_ids_[std::size(format::kFrameKindNames)];  // by kind
  bool keeps_interpreter_ = false;
  bool has_python_ = false;
};

}  // namespace wavelens::model
