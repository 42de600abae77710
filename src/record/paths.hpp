// Call paths that outlive the batch in which they were first seen.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/pair_ids.hpp"
#include "format/batch_builder.hpp"

namespace wavelens::record {

// An id in the present batch, worked out on first use.
class CachedId {
 public:
  template <class Compute>
  uint32_t get(const format::BatchBuilder& builder, Compute compute) {
    if (batch_number_ != builder.number()) id_ = compute();
    batch_number_ = builder.number();
    return id_;
  }

 private:
  uint64_t batch_number_ = 0;
  uint32_t id_ = 0;
};

// What a frame lies in: a module, a Python function or a label.
struct Place {
  format::LocationKind kind;
  const format::Module* module;  // null for a label
  std::string name;              // empty for a module
  CachedId module_id;
  CachedId name_id;
};

struct Frame {
  Place* place = nullptr;
  uint64_t address = 0;  // an ELF address, a Python line, or 0

  bool operator==(const Frame&) const = default;
  bool is_label(std::string_view label) const {
    return place->kind == format::LocationKind::kLabel && place->name == label;
  }
};

inline bool is_python(const Frame& frame) {
  return frame.place->kind == format::LocationKind::kPython;
}

using Path = std::vector<Frame>;  // outermost first
using KeptPath = uint32_t;        // 0 is the empty path

// Those of one process. Places live as long as it does.
class Paths {
 public:
  explicit Paths(format::BatchBuilder& builder) : builder_(builder) {}
  Paths(const Paths&) = delete;
  Paths& operator=(const Paths&) = delete;

  Place* module(const format::Module& module) { return place(format::LocationKind::kCode, &module, {}); }
  Place* python_function(const format::Module& file, std::string_view name) {
    return place(format::LocationKind::kPython, &file, name);
  }
  Frame label(std::string_view text) { return {place(format::LocationKind::kLabel, nullptr, text)}; }

  // These put frames in the present batch.
  format::StackId store(format::StackId parent, const Frame& frame);
  format::StackId store(std::span<const Frame> path);
  format::StackId store_kept(KeptPath path);

  // A path as one number, the same each time. Memory grows with the number of different ones.
  KeptPath keep(KeptPath parent, const Frame& frame);
  KeptPath keep(std::span<const Frame> path);
  Path frames_of(KeptPath path) const;

 private:
  struct KeptNode {
    KeptPath parent = 0;
    Frame frame;
    uint64_t batch_number = 0;  // of `stack`
    format::StackId stack = 0;
  };

  Place* place(format::LocationKind kind, const format::Module* module, std::string_view name);

  format::BatchBuilder& builder_;
  std::map<std::tuple<const format::Module*, std::string>, Place> places_;
  std::map<std::pair<const Place*, uint64_t>, uint32_t> frame_numbers_;
  std::vector<KeptNode> kept_{KeptNode{}};
  PairIds kept_ids_;
};

}  // namespace wavelens::record
