// rocpd, the SQLite format of rocprofv3 and ROCm Systems Profiler.
#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/rocpd_records.hpp"
#include "import/amd/source.hpp"
#include "import/amd/words.hpp"
#include "import/readers.hpp"

namespace wavelens::importers {
namespace amd {
namespace {

// Records that later schemas add.
constexpr std::string_view kUnreadTables[] = {"gpu_pc_sample", "hip_event", "graph_launch"};

class RocpdSource final : public Source {
 public:
  using Source::Source;

  void read_dispatches() override {
    trace().salvage(input(), [&] { image_.emplace(input()); });
    if (!image_) return;
    const std::vector<std::string> suffixes = RocpdTables::suffixes_in(*image_);
    if (suffixes.empty()) {
      trace().add_loss(shell_quoted(input().path) +
                           " has no table rocpd_info_process, so it is not in rocpd's schema 3 or later",
                       "If rocmProfileData wrote it, convert it with its rpd2tracing.py and open the JSON.");
    }
    for (const std::string& suffix : suffixes) {
      RocpdTables& tables = tables_.emplace_back(
          *image_, suffix, trace(),
          [&](format::Process process) -> ProcessBuilder& { return add_process(std::move(process)); });
      records_.emplace_back(tables, trace()).read_dispatches();
    }
    check_for_log();
  }

  void read_rest() override {
    for (RocpdRecords& records : records_) {
      records.read_rest();
      if (records.rows_without_times() == 0) continue;
      trace().add_loss("a row of " + shell_quoted(input().path) + " has no times, and was left out",
                       "Make the file again.", records.rows_without_times());
    }
    for (RocpdTables& tables : tables_) count_unread(tables);
  }

  std::optional<Damage> damage() const override {
    for (const RocpdTables& tables : tables_) {
      if (tables.damage()) return tables.damage();
    }
    return std::nullopt;
  }

 private:
  void count_unread(RocpdTables& tables) {
    for (const std::string_view table : kUnreadTables) {
      uint64_t count = 0;
      tables.for_each(table, {}, [&](RocpdRun&, const Row&) { ++count; });
      if (count == 0) continue;
      trace().add_loss(fmt::format("a row of the table rocpd_{} was left out", table),
                       "wavelens does not read it. For PC samples, give rocprofv3 '--output-format json'.",
                       count);
    }
  }

  // Only a writer could bring its rows into the database.
  void check_for_log() {
    const std::string log = input().path + "-wal";
    if (const Fd file = open_regular_file(log); !file || file_size(file.get()) == 0) return;
    trace().add_loss("the rows in " + shell_quoted(log) + " were left out",
                     "Once the profiler has ended, run: sqlite3 " + shell_quoted(input().path) +
                         " 'PRAGMA wal_checkpoint'");
  }

  std::optional<SqliteImage> image_;
  std::deque<RocpdTables> tables_;
  std::deque<RocpdRecords> records_;
};

void read(std::span<const Input> inputs, Trace& trace) {
  Sources sources;
  for (const Input& input : inputs) sources.push_back(std::make_unique<RocpdSource>(trace, input));
  read_sources(std::move(sources), "rocpd_passes", trace);
}

// The schema starts on the first page, and goes on among the first tables.
bool recognises(const Input& input) {
  return SqliteImage::starts(input.head) && has_any(input.head, {"rocpd_string", "rocpd_info_"});
}

}  // namespace
}  // namespace amd

const Reader kRocpd{"rocpd", "rocpd database", amd::recognises, amd::read};

}  // namespace wavelens::importers
