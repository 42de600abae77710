#include "import/amd/json_tables.hpp"
#include "import/gpu_terms.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

constexpr int64_t kGpuType = 2;  // of an agent

template <class Item>
const Item* item_at(const std::vector<Item>& list, int64_t place) {
  return place >= 0 && place < std::ssize(list) ? &list[place] : nullptr;
}

StringId name_at(const std::vector<StringId>& list, int64_t place) {
  const StringId* name = item_at(list, place);
  return name != nullptr ? *name : 0;
}

StringId name_of(const std::map<uint64_t, StringId>& names, uint64_t id) {
  const auto known = names.find(id);
  return known != names.end() ? known->second : 0;
}

}  // namespace

void JsonTables::read_member(std::string_view key, JsonReader& json) {
  if (key == "metadata") return read_metadata(json);
  if (key == "agents") return read_agents(json);
  if (key == "strings") return read_strings(json);
  if (key == "counters") return read_names(json, "id", "name", counter_names_);
  if (key == "code_objects") return read_names(json, "code_object_id", "uri", code_objects_);
  if (key == "kernel_symbols") return json.elements([&] { read_kernel(json); });
  if (key != "callback_records") return;
  json.members([&](std::string_view kind) {
    if (kind != "counter_collection") return;
    json.elements([&] {
      JsonRecord record(json);
      counted.emplace(record.dispatch, std::move(record));
    });
  });
}

void JsonTables::read_metadata(JsonReader& json) {
  json.members([&](std::string_view key) {
    if (key == "pid") {
      process.pid = task_id(json.integer().value_or(0));
    } else if (key == "node") {
      json.members([&](std::string_view inner) {
        if (inner == "hostname") process.host = json.text();
      });
    } else if (key == "command") {
      json.elements([&] {
        const std::string_view word = json.text();
        if (process.command.empty()) process.name = base_name(word);
        process.command.append(process.command.empty() ? "" : " ").append(shell_quoted(word));
      });
    }
  });
}

// They are listed in the order of their nodes.
void JsonTables::read_agents(JsonReader& json) {
  int64_t gpu_count = 0;
  json.elements([&] {
    uint64_t handle = 0;
    bool is_gpu = false;
    std::string product;
    std::string target;
    json.members([&](std::string_view key) {
      if (key == "id") {
        handle = read_handle(json);
      } else if (key == "type") {
        is_gpu = json.integer() == kGpuType;
      } else if (key == "product_name" || key == "name") {
        std::string& text = key == "name" ? target : product;
        text = json.text();
      }
    });
    agents[handle] = {is_gpu ? Agent::gpu(gpu_count++) : Agent(), product.empty() ? target : product};
  });
}

void JsonTables::read_strings(JsonReader& json) {
  json.members([&](std::string_view key) {
    if (key == "buffer_records") return json.elements([&] { read_domain(json); });
    if (key == "marker_api") return read_names(json, "key", "value", marker_messages_);
    if (key == "pc_sample_instructions") return read_list(json, instructions_);
    if (key == "pc_sample_comments") return read_list(json, sources_);
  });
}

void JsonTables::read_domain(JsonReader& json) {
  Domain& domain = domains_.emplace_back();
  json.members([&](std::string_view key) {
    if (key == "operations") return read_list(json, domain.operations);
    if (key == "kind") domain.name = trace_.string(json.text());
  });
}

// The formatted name is that in the CSV files of the same run.
void JsonTables::read_kernel(JsonReader& json) {
  uint64_t id = 0;
  Kernel kernel;
  std::string symbol;
  std::string formatted;
  json.members([&](std::string_view key) {
    if (key == "kernel_id") {
      id = read_handle(json);
    } else if (key == "kernel_name") {
      symbol = json.text();
    } else if (key == "formatted_kernel_name") {
      formatted = json.text();
    } else if (key == "arch_vgpr_count") {
      kernel.vector_registers = json.integer().value_or(kUntold);
    } else if (key == "accum_vgpr_count") {
      kernel.accumulation_registers = json.integer().value_or(kUntold);
    } else if (key == "sgpr_count") {
      kernel.scalar_registers = json.integer().value_or(kUntold);
    }
  });
  kernel.name = trace_.string(kernel_name(formatted.empty() ? symbol : formatted));
  kernels_[id] = kernel;
}

void JsonTables::read_list(JsonReader& json, std::vector<StringId>& list) {
  json.elements([&] { list.push_back(trace_.string(json.text())); });
}

void JsonTables::read_names(JsonReader& json, std::string_view id_key, std::string_view name_key,
                            std::map<uint64_t, StringId>& names) {
  json.elements([&] {
    uint64_t id = 0;
    StringId name = 0;
    json.members([&](std::string_view key) {
      if (key == id_key) {
        id = read_handle(json);
      } else if (key == name_key) {
        name = trace_.string(json.text());
      }
    });
    names[id] = name;
  });
}

std::string_view JsonTables::domain(const JsonRecord& record) const {
  const Domain* domain = item_at(domains_, record.kind);
  return domain != nullptr ? trace_.text(domain->name) : "";
}

std::string_view JsonTables::operation(const JsonRecord& record) const {
  const Domain* domain = item_at(domains_, record.kind);
  const StringId name = domain != nullptr ? name_at(domain->operations, record.operation) : 0;
  if (name != 0) return trace_.text(name);
  return trace_.text(trace_.string(fmt::format("[operation {} of kind {}]", record.operation, record.kind)));
}

std::string_view JsonTables::marker_message(uint64_t correlation) const {
  return trace_.text(name_of(marker_messages_, correlation));
}

Agent JsonTables::agent(uint64_t handle) const {
  const auto known = agents.find(handle);
  return known != agents.end() ? known->second.agent : Agent();
}

Dispatch JsonTables::dispatch(const JsonRecord& record) const {
  const auto kernel = kernels_.find(record.kernel);
  Dispatch dispatch{.kernel = kernel != kernels_.end()
                                  ? kernel->second
                                  : Kernel{trace_.string(fmt::format("[kernel {}]", record.kernel))},
                    .id = record.dispatch,
                    .agent = agent(record.agent),
                    .queue = static_cast<int64_t>(record.queue),
                    .times = record.times().value_or(Times()),
                    .has_times = record.times().has_value(),
                    .correlation = record.correlation,
                    .work_items = record.work_items,
                    .block = record.block,
                    .shared_bytes = record.shared_bytes,
                    .scratch_bytes = record.scratch_bytes,
                    .is_from_graph = record.graph != 0};
  for (const auto& [handle, value] : record.counters) {
    const StringId name = name_of(counter_names_, handle);
    dispatch.counters.add(name != 0 ? name : trace_.string(fmt::format("counter_{}", handle)), value);
  }
  return dispatch;
}

PcSample JsonTables::pc_sample(const JsonRecord& record) const {
  return {.time = record.start.value_or(0),
          .dispatch = record.dispatch,
          .code_object = name_of(code_objects_, record.code_object),
          .offset = std::max(record.offset, kUntold),
          .instruction = trace_.text(name_at(instructions_, record.instruction)),
          .source = trace_.text(name_at(sources_, record.instruction)),
          .was_issued = record.was_issued,
          .stall_reason = record.stall_reason};
}

}  // namespace wavelens::importers::amd
