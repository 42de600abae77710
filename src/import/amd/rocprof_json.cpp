// rocprofv3's JSON. It is streamed up to three times: for its tables, its dispatches, and its other records.
#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "import/amd/json_tables.hpp"
#include "import/amd/source.hpp"
#include "import/amd/words.hpp"
#include "import/readers.hpp"

namespace wavelens::importers {
namespace amd {
namespace {

constexpr std::string_view kRootKey = "rocprofiler-sdk-tool";
constexpr size_t kLongestListName = 64;

enum class List : uint8_t { kDispatches, kCalls, kMarkers, kCopies, kMemory, kScratch, kPcSamples, kOther };

List list_named(std::string_view key) {
  if (key == "kernel_dispatch") return List::kDispatches;
  if (key == "marker_api") return List::kMarkers;
  if (key == "memory_copy") return List::kCopies;
  if (key == "memory_allocation") return List::kMemory;
  if (key == "scratch_memory") return List::kScratch;
  if (key.starts_with("pc_sample_")) return List::kPcSamples;
  return key.ends_with("_api") || key == "ompt" ? List::kCalls : List::kOther;
}

struct JsonProcess {
  JsonTables tables;
  std::set<List> lists;  // those that have records
  ProcessBuilder* builder = nullptr;
};

class JsonSource final : public Source {
 public:
  using Source::Source;

  void read_dispatches() override {
    walk([&](JsonProcess& process, std::string_view key, JsonReader& json) {
      if (key != "buffer_records") return process.tables.read_member(key, json);
      json.members([&](std::string_view name) { survey(process, std::string(name), json); });
    });
    for (JsonProcess& process : all_) start(process);
    read_lists([](List list) { return list == List::kDispatches; });
    for (JsonProcess& process : all_) {
      while (!process.tables.counted.empty())
        add_dispatch(process, process.tables.dispatch(process.tables.counted.begin()->second));
    }
  }

  void read_rest() override {
    read_lists([](List list) { return list != List::kDispatches && list != List::kOther; });
    if (without_times_ == 0) return;
    trace().add_loss("a record of " + shell_quoted(input().path) + " has no times, and was left out",
                     "Make the file again.", without_times_);
  }

  // Every walk meets the same.
  std::optional<Damage> damage() const override { return damage_; }

 private:
  using Visit = std::function<void(JsonProcess&, std::string_view key, JsonReader&)>;

  // Visits each member of each process, as far as the file is sound.
  void walk(const Visit& visit) {
    try {
      JsonReader json(input());
      size_t count = 0;
      const auto read_process = [&] {
        if (count == Trace::kMostProcesses)
          throw Damage(fmt::format("has more than {} processes", count), "Keep each in a file of its own.");
        if (count == all_.size()) all_.push_back({JsonTables(trace())});
        JsonProcess& process = all_[count++];
        json.members([&](std::string_view key) { visit(process, key, json); });
      };
      json.members([&](std::string_view key) {
        if (key != kRootKey) return;
        json.peek() == '{' ? read_process() : json.elements(read_process);
      });
    } catch (const Damage& damage) {
      if (!damage_) damage_ = damage;
    }
  }

  void survey(JsonProcess& process, const std::string& name, JsonReader& json) {
    const List list = list_named(name);
    uint64_t count = 0;
    json.elements([&] {
      if (count++ == 0) process.lists.insert(list);
    });
    if (list != List::kOther || count == 0) return;
    trace().add_loss(
        fmt::format("a record of the kind '{}' was left out", printable(name.substr(0, kLongestListName))),
        "wavelens does not read that kind. ROCm's own tools can show it.", count);
  }

  void start(JsonProcess& process) {
    process.builder = &add_process(process.tables.process);
    if (process.lists.contains(List::kPcSamples)) process.builder->expect_pc_samples();
    for (const auto& [handle, described] : process.tables.agents)
      process.builder->tracks().describe(described.agent, described.model);
  }

  void read_lists(bool (*is_wanted)(List)) {
    const auto has_some = [&](const JsonProcess& process) {
      return std::any_of(process.lists.begin(), process.lists.end(), is_wanted);
    };
    if (std::none_of(all_.begin(), all_.end(), has_some)) return;
    walk([&](JsonProcess& process, std::string_view key, JsonReader& json) {
      if (key != "buffer_records" || process.builder == nullptr) return;
      json.members([&](std::string_view name) {
        const List list = list_named(name);
        if (is_wanted(list)) json.elements([&] { add(process, list, JsonRecord(json)); });
      });
    });
  }

  static void add_dispatch(JsonProcess& process, Dispatch dispatch) {
    const auto [first, last] = process.tables.counted.equal_range(dispatch.id);
    for (auto entry = first; entry != last; ++entry) {
      Counters counters = process.tables.dispatch(entry->second).counters;
      dispatch.counters.complete_from(counters);
    }
    process.tables.counted.erase(first, last);
    process.builder->add(std::move(dispatch));
  }

  void add(JsonProcess& process, List list, const JsonRecord& record) {
    const JsonTables& tables = process.tables;
    ProcessBuilder& builder = *process.builder;
    if (list == List::kDispatches) return add_dispatch(process, tables.dispatch(record));
    if (list == List::kPcSamples && record.start) return builder.add(tables.pc_sample(record));
    const std::optional<Times> times = record.times();
    if (!times) {
      ++without_times_;
      return;
    }
    const std::string_view operation = tables.operation(record);
    if (list == List::kCopies) {
      builder.add(Copy{operation, tables.agent(record.agent), tables.agent(record.target_agent), record.bytes,
                       *times, record.correlation});
    } else if (list == List::kMemory || list == List::kScratch) {
      const bool is_scratch = list == List::kScratch;
      builder.add(MemoryChange{has_any(operation, {"FREE", "RECLAIM"}), is_scratch,
                               tables.agent(record.agent), is_scratch ? record.queue : record.address,
                               record.bytes, times->start, record.correlation});
    } else {
      const std::string_view message =
          list == List::kMarkers ? tables.marker_message(record.correlation) : "";
      builder.add(Call{tables.domain(record), operation, message, record.thread, *times, record.correlation});
    }
  }

  std::deque<JsonProcess> all_;
  std::optional<Damage> damage_;
  uint64_t without_times_ = 0;
};

void read(std::span<const Input> inputs, Trace& trace) {
  Sources sources;
  for (const Input& input : inputs) sources.push_back(std::make_unique<JsonSource>(trace, input));
  read_sources(std::move(sources), "json_passes", trace);
}

bool recognises(const Input& input) {
  return first_json_character(input.head) == '{' && has_json_key(input.head, kRootKey);
}

}  // namespace
}  // namespace amd

const Reader kRocprofJson{"rocprof_json", "rocprofv3 JSON", amd::recognises, amd::read};

}  // namespace wavelens::importers
