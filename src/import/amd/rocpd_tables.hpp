// The tables of a rocpd database that its records refer to.
#pragma once

#include <functional>
#include <map>

#include "import/amd/process_builder.hpp"
#include "import/syntax/sqlite_image.hpp"

namespace wavelens::importers::amd {

using Row = SqliteImage::Rows;

// Rows by id, in a third of a hash table's memory. They nearly always come in order.
template <class Item>
class ById {
 public:
  void add(int64_t id, Item item) {
    is_sorted_ = is_sorted_ && (rows_.empty() || rows_.back().first <= id);
    rows_.emplace_back(id, std::move(item));
  }

  Item* find(std::optional<int64_t> id) {
    const auto is_before = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::exchange(is_sorted_, true)) std::stable_sort(rows_.begin(), rows_.end(), is_before);
    if (!id) return nullptr;
    const auto found =
        std::partition_point(rows_.begin(), rows_.end(), [&](const auto& row) { return row.first < *id; });
    return found != rows_.end() && found->first == *id ? &found->second : nullptr;
  }
  Item get(std::optional<int64_t> id, Item otherwise = {}) {
    const Item* item = find(id);
    return item != nullptr ? *item : otherwise;
  }

  std::vector<std::pair<int64_t, Item>>& rows() { return rows_; }

 private:
  std::vector<std::pair<int64_t, Item>> rows_;
  bool is_sorted_ = true;
};

// Where something happened, by the ids of other tables.
struct RocpdPlace {
  std::optional<int64_t> process;
  std::optional<int64_t> thread;
  std::optional<int64_t> agent;
  std::optional<int64_t> queue;
  StringId name = 0;  // of a track
};

// What has one GUID. Ids mean nothing outside it.
struct RocpdRun {
  struct Event {
    uint64_t correlation = 0;  // its stack_id; the column correlation_id is the program's own, and mostly 0
    StringId category = 0;
    StringId message = 0;
  };
  // What wavelens's export adds to an event.
  struct Details {
    int64_t cause = 0;    // a stack_id
    StringId untold = 0;  // names of span values, or "bytes", for which the tables have a stand-in
    StringId direction = 0;
    Agent device;  // of a memset
  };
  struct Pmc {
    StringId name = 0;
    Agent agent;
  };

  ProcessBuilder& process(const RocpdPlace& place);  // the first, if it names none that is known
  int64_t tid(const RocpdPlace& place) { return threads.get(place.thread, place.thread.value_or(kUntold)); }

  std::map<int64_t, ProcessBuilder*> processes;  // never empty
  ById<StringId> strings;
  ById<StringId> hosts;
  ById<int64_t> threads;
  ById<Agent> agents;
  ById<Kernel> kernels;
  ById<Pmc> pmcs;
  ById<RocpdPlace> tracks;
  ById<int64_t> timestamps;
  ById<Event> events;
  ById<Details> details;  // by event
  ById<bool> causes;      // by stack_id
};

// One set of tables. Their names end alike, as a rule in the GUID of their only run.
class RocpdTables {
 public:
  using AddProcess = std::function<ProcessBuilder&(format::Process)>;
  using Visit = std::function<void(RocpdRun&, const Row&)>;

  // The end of the names of each set.
  static std::vector<std::string> suffixes_in(const SqliteImage& image);

  RocpdTables(const SqliteImage& image, std::string suffix, Trace& trace, const AddProcess& add_process);

  // Visits the rows of "rocpd_TABLE" as far as it is sound.
  void for_each(std::string_view table, std::vector<std::string_view> columns, const Visit& visit);

  const std::string& suffix() const { return suffix_; }
  std::map<std::string, RocpdRun, std::less<>>& runs() { return runs_; }
  const std::optional<Damage>& damage() const { return damage_; }  // the first that was met

 private:
  RocpdRun& run_with(std::string_view guid);
  void read_processes(const AddProcess& add_process);
  void read_agents();
  void read_names();
  void read_events();

  const SqliteImage& image_;
  std::string suffix_;
  Trace& trace_;
  std::map<std::string, RocpdRun, std::less<>> runs_;
  bool are_runs_known_ = false;
  std::optional<Damage> damage_;
};

}  // namespace wavelens::importers::amd
