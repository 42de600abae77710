// One element of a Chrome trace's list of events.
#pragma once

#include <optional>
#include <vector>

#include "import/gpu_terms.hpp"
#include "import/syntax/json.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers::chrome {

constexpr int kMicroseconds = 3;  // their power of ten in nanoseconds

// A pid, tid or id: a whole number, in quotes or not, or else any text.
struct Identifier {
  int64_t number = 0;  // or the text's id
  bool is_text = false;

  static Identifier of(std::string_view text, Trace& trace);
  uint64_t hash() const { return mix_bits(static_cast<uint64_t>(number)) + static_cast<uint64_t>(is_text); }
  bool operator==(const Identifier&) const = default;
  bool operator<(const Identifier& other) const {
    return std::tie(number, is_text) < std::tie(other.number, other.is_text);
  }
};

struct Event {
  char phase = 0;
  StringId name = 0;
  StringId category = 0;
  Identifier pid;
  Identifier tid;
  std::optional<int64_t> time;
  int64_t duration = -1;
  std::optional<Identifier> id;  // of a flow, a counter or an asynchronous span
  std::optional<Identifier> stack;
  bool binds_to_enclosing = false;
  bool flows_in = false;
  bool flows_out = false;
  // From its arguments:
  StringId given_name = 0;
  std::optional<int64_t> correlation;
  std::optional<int64_t> device;
  bool has_stream = false;
  int64_t bytes = -1;
};

class EventParser {
 public:
  EventParser(JsonReader& json, Trace& trace) : json_(json), trace_(trace), names_(trace) {}

  // Takes the next value.
  Event parse();
  // The latest event's other arguments that are numbers.
  std::vector<Value>& values() { return values_; }
  const GpuValueNames& names() const { return names_; }

 private:
  struct Argument {
    std::string_view key;
    StringId name = 0;
    bool is_dropped = false;
  };

  const Argument& argument_named(std::string_view key);
  void take_field(std::string_view key, Event& event);
  void take_argument(std::string_view key, Event& event);
  bool take_known_argument(std::string_view key, Event& event);
  void take_shape(const std::array<StringId, 3>& names);
  void take_value(StringId name);
  StringId take_name();

  JsonReader& json_;
  Trace& trace_;
  GpuValueNames names_;
  std::vector<Value> values_;
  std::array<Argument, 251> recent_arguments_;  // as a trace repeats a few
  StringId last_category_ = 0;
};

}  // namespace wavelens::importers::chrome
