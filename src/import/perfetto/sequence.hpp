// What one writer of a trace has said once, for its later packets to refer to.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "import/trace/trace.hpp"

namespace wavelens::importers::pftrace {

class Sequence {
 public:
  static constexpr size_t kMostInterned = size_t{1} << 24;

  struct Defaults {
    uint32_t clock = 0;
    uint64_t track = 0;
    std::vector<uint64_t> extra_tracks;
    std::vector<uint64_t> extra_real_tracks;
    std::string metric;  // a StackSample.CounterDescriptor, as the followers are
    std::vector<std::string> followers;
  };

  Sequence(uint32_t sequence_id, Trace& trace) : id(sequence_id), trace_(trace) {}

  void clear();
  void set_defaults(std::string_view message);
  void add_interned(std::string_view message);  // throws Damage beyond kMostInterned

  // `kind` is a field of InternedData. Of one that is only a text, it gives that. Empty if it is not there.
  std::string_view message(uint32_t kind, uint64_t iid) const;
  StackId stack(uint64_t iid);
  StackId inline_stack(std::string_view callstack);

  FrameId leaf_of(uint64_t stack_iid) const;  // once stack() has been asked for it

  const uint32_t id;
  bool has_start = false;  // its packets are there from one that cleared the state
  Defaults defaults;
  uint64_t thread_track = 0;  // of the thread that it described first

 private:
  struct Path {
    StackId stack = 0;
    FrameId leaf = 0;
  };

  FrameId frame(uint64_t iid);
  StringId module(uint64_t iid);

  Trace& trace_;
  std::map<uint32_t, std::unordered_map<uint64_t, std::string>> interned_;
  size_t interned_count_ = 0;
  std::unordered_map<uint64_t, FrameId> frames_;
  std::unordered_map<uint64_t, Path> paths_;
};

}  // namespace wavelens::importers::pftrace
