// Protobuf messages from a file that may hold anything.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace wavelens::importers::pftrace {

// The bytes are no message. Only the packet that holds them is lost.
struct Malformed {};

// A field of another type than its reader expects is 0 or empty.
struct Field {
  uint32_t number = 0;
  uint64_t value = 0;
  std::string_view bytes;
  bool has_bytes = false;

  int64_t integer() const { return static_cast<int64_t>(value); }
  double real() const;
  // One field of a repeated number may hold several. Both throw Malformed.
  void append_varints(std::vector<uint64_t>& numbers) const;
  void append_fixed(std::vector<uint64_t>& numbers) const;
};

// The fields of a message, for a range-for. Iterating throws Malformed.
class Fields {
 public:
  struct End {};

  explicit Fields(std::string_view message) : rest_(message) {}

  Fields begin() const { return ++Fields(rest_); }
  static End end() { return {}; }
  Fields& operator++();
  bool operator!=(End) const { return field_.number != 0; }
  const Field& operator*() const { return field_; }

 private:
  std::string_view rest_;
  Field field_;
};

// The last one of that number, or else an empty one whose number is 0.
Field find_field(std::string_view message, uint32_t number);

}  // namespace wavelens::importers::pftrace
