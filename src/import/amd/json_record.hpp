#pragma once

#include <optional>
#include <string>

#include "import/amd/records.hpp"
#include "import/syntax/json.hpp"

namespace wavelens::importers::amd {

// An id, which rocprofv3's JSON writes as 7, "0x7" or {"handle": 7}.
uint64_t read_handle(JsonReader& json);

// A record of any kind in rocprofv3's JSON, with the objects inside it flattened. No two kinds use a key
// differently.
struct JsonRecord {
  explicit JsonRecord(JsonReader& json) { read_members(json); }

  std::optional<Times> times() const {
    return start && end ? std::optional(Times{*start, *end}) : std::nullopt;
  }

  int64_t kind = kUntold;  // with `operation`, a place in the table of names
  int64_t operation = kUntold;
  int64_t thread = kUntold;
  uint64_t correlation = 0;
  std::optional<int64_t> start;
  std::optional<int64_t> end;
  uint64_t agent = 0;  // or a copy's source
  uint64_t target_agent = 0;
  uint64_t queue = 0;
  uint64_t address = 0;
  int64_t bytes = kUntold;

  int64_t dispatch = kUntold;
  uint64_t kernel = 0;
  uint64_t graph = 0;
  std::array<int64_t, 3> work_items{kUntold, kUntold, kUntold};
  std::array<int64_t, 3> block{kUntold, kUntold, kUntold};
  int64_t shared_bytes = kUntold;
  int64_t scratch_bytes = kUntold;
  std::vector<std::pair<uint64_t, double>> counters;  // by handle

  int64_t instruction = kUntold;  // a place in the tables of instructions and comments
  uint64_t code_object = 0;
  int64_t offset = kUntold;
  int64_t was_issued = kUntold;
  std::string stall_reason;

 private:
  void read_members(JsonReader& json);
  void read_member(std::string_view key, JsonReader& json);
  void read_counter(JsonReader& json);
};

}  // namespace wavelens::importers::amd
