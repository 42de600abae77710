// One TrackEvent, with what it refers to looked up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/perfetto/sequence.hpp"

namespace wavelens::importers::pftrace {

struct Annotation {
  enum class Type { kInteger, kReal, kBool, kText };

  StringId name = 0;  // an entry of a dictionary is "outer.inner"
  Type type = Type::kInteger;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;

  Value value() const { return type == Type::kReal ? Value::real(name, real) : Value{name, integer}; }
};

// Its texts last as long as the packet. It is read into again and again, which saves allocations.
struct TrackEvent {
  static constexpr int kMostAnnotationDepth = 8;  // dictionaries nested further are left out
  static constexpr size_t kLongestAnnotationName = 1024;

  struct Reading {
    uint64_t track = 0;
    double value = 0;
  };

  // Throws Malformed.
  void read(std::string_view message, Sequence& sequence, Trace& trace);

  uint64_t type = 0;
  uint64_t track = 0;
  int64_t time = 0;
  std::string_view category;  // its first
  std::string_view name;
  StackId stack = 0;
  FrameId leaf = 0;  // of an interned stack
  std::vector<uint64_t> flows;
  std::vector<uint64_t> ending_flows;
  std::vector<Annotation> annotations;
  std::vector<Reading> readings;  // a counter's own, and those that any event may carry
};

}  // namespace wavelens::importers::pftrace
