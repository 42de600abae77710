#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/pair_ids.hpp"
#include "format/name_index.hpp"
#include "format/vocabulary.hpp"
#include "model/call_paths.hpp"

namespace wavelens::model {

using NamesByModule = std::map<std::string, format::NameIndex>;

// "loop at solve.c:12", or with no line "loop at 0x1a40".
std::string loop_name(const format::NamedLoop& loop);

// Makes the call tree from a tree of addresses, by expanding each address into its frames.
class PathBuilder {
 public:
  PathBuilder(StringPool& strings, CallPaths& paths) : strings_(strings), paths_(paths) {}

  // Returns the stack of each of the rows' nodes: see AddressTree. Unless it `keeps_interpreter`, Python's
  // own native frames are left out of paths that have Python frames.
  std::vector<StackId> build(const format::Batch& rows, const NamesByModule& names, bool keeps_interpreter);

  FrameId frame(FrameKind kind, const Function& function, StringId file = 0, uint32_t line = 0,
                FrameId loop = 0);

 private:
  struct Module {
    StringId name = 0;
    StringId python_file = 0;
    const format::NameIndex* names = nullptr;
    FrameKind kind = FrameKind::kNative;
  };
  // The frames of location i are frames[starts[i]] up to frames[starts[i + 1]].
  struct Expansion {
    std::vector<FrameId> frames;
    std::vector<size_t> starts = {0};
  };

  void add_module(const format::Module& module, const NamesByModule& names);
  Expansion expand_locations(const format::Batch& rows);
  FrameId named_frame(const format::Location& row, const std::vector<std::string>& texts);
  void append_code_frames(const Module& module, uint64_t address, std::vector<FrameId>& frames);
  std::vector<FrameId> loops_by_frame(const Module& module, uint64_t address);
  std::vector<bool> interpreter_frames() const;
  StackId without_inlined_leaves(StackId stack) const;

  StringPool& strings_;
  CallPaths& paths_;
  std::vector<Module> modules_;
  PairIds function_ids_;
  PairIds line_ids_;
  PairIds looped_line_ids_;
  size_t line_count_ = 0;                                  // of both kinds
  PairIds frame_ids_[std::size(format::kFrameKindNames)];  // by kind
  bool has_python_ = false;
};

}  // namespace wavelens::model
