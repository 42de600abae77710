#include "import/amd/json_record.hpp"

#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

template <class Type>
using Field = std::pair<std::string_view, Type JsonRecord::*>;

constexpr Field<int64_t> kNumbers[] = {{"kind", &JsonRecord::kind},
                                       {"operation", &JsonRecord::operation},
                                       {"thread_id", &JsonRecord::thread},
                                       {"dispatch_id", &JsonRecord::dispatch},
                                       {"group_segment_size", &JsonRecord::shared_bytes},
                                       {"private_segment_size", &JsonRecord::scratch_bytes},
                                       {"bytes", &JsonRecord::bytes},
                                       {"allocation_size", &JsonRecord::bytes},
                                       {"inst_index", &JsonRecord::instruction},
                                       {"code_object_offset", &JsonRecord::offset},
                                       {"wave_issued", &JsonRecord::was_issued}};
constexpr Field<uint64_t> kHandles[] = {{"correlation_id", &JsonRecord::correlation},
                                        {"agent_id", &JsonRecord::agent},
                                        {"src_agent_id", &JsonRecord::agent},
                                        {"dst_agent_id", &JsonRecord::target_agent},
                                        {"queue_id", &JsonRecord::queue},
                                        {"kernel_id", &JsonRecord::kernel},
                                        {"address", &JsonRecord::address},
                                        {"graph_exec_id", &JsonRecord::graph},
                                        {"code_object_id", &JsonRecord::code_object}};

template <class Type, size_t kCount>
Type JsonRecord::*find_field(const Field<Type> (&fields)[kCount], std::string_view key) {
  for (const auto& [name, field] : fields) {
    if (name == key) return field;
  }
  return nullptr;
}

void read_dimensions(JsonReader& json, std::array<int64_t, 3>& sizes) {
  json.members([&](std::string_view key) {
    if (key != "x" && key != "y" && key != "z") return;
    int64_t& size = sizes[key[0] - 'x'];
    size = json.integer().value_or(kUntold);
  });
}

}  // namespace

uint64_t read_handle(JsonReader& json) {
  if (json.peek() != '{') return address_in(json.text());
  uint64_t handle = 0;
  json.members([&](std::string_view key) {
    if (key == "handle" || key == "internal") handle = address_in(json.text());
  });
  return handle;
}

void JsonRecord::read_members(JsonReader& json) {
  json.members([&](std::string_view key) { read_member(key, json); });
}

void JsonRecord::read_member(std::string_view key, JsonReader& json) {
  if (const auto number = find_field(kNumbers, key)) {
    this->*number = json.integer().value_or(kUntold);
  } else if (const auto handle = find_field(kHandles, key)) {
    this->*handle = read_handle(json);
  } else if (key == "start_timestamp" || key == "timestamp") {
    start = json.integer();
  } else if (key == "end_timestamp") {
    end = json.integer();
  } else if (key == "grid_size" || key == "workgroup_size") {
    read_dimensions(json, key == "grid_size" ? work_items : block);
  } else if (key == "stall_reason") {
    stall_reason = json.text();
  } else if (key == "records") {
    json.elements([&] { read_counter(json); });
  } else if (key == "dispatch_info" || key == "dispatch_data" || key == "record" || key == "pc" ||
             key == "snapshot") {
    read_members(json);
  }
}

// Early releases keep the value in an object of its own.
void JsonRecord::read_counter(JsonReader& json) {
  uint64_t handle = 0;
  std::optional<double> value;
  json.members([&](std::string_view key) {
    if (key == "counter_id") {
      handle = read_handle(json);
    } else if (key == "value") {
      value = json.number();
    } else if (key == "record_counter") {
      json.members([&](std::string_view inner) {
        if (inner == "counter_value") value = json.number();
      });
    }
  });
  if (!value) return;
  if (counters.empty() || counters.back().first != handle) counters.emplace_back(handle, 0);
  counters.back().second += *value;
}

}  // namespace wavelens::importers::amd
