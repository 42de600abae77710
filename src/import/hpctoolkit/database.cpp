// A database that hpcprof wrote. cct.db has the values of profile.db in another order, and is not needed.
#include <algorithm>

#include "base/text.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "import/hpctoolkit/profiles.hpp"
#include "import/readers.hpp"

namespace wavelens::importers {
namespace hpctoolkit {
namespace {

constexpr uint64_t kRecordBytes = 12;

// A record says where a thread or stream was from its time until the next record.
class TraceReader {
 public:
  TraceReader(DbFile& file, const Meta& meta, Trace& trace) : file_(file), meta_(meta), trace_(trace) {}

  void read(const TracksByProfile& tracks) {
    const uint64_t header = file_.section(0);
    const Array lines = file_.array(file_.pointer(header), file_.get<uint32_t>(header + 8),
                                    file_.get<uint8_t>(header + 0x0C), 0x18);
    for (uint64_t i = 0; i < lines.count; ++i) {
      const auto track = tracks.find(file_.get<uint32_t>(lines[i]));
      if (track == tracks.end()) {
        trace_.add_loss("a trace is of a thread that profile.db lacks, and was left out",
                        "Run hpcprof again.");
        continue;
      }
      const uint64_t start = file_.pointer(lines[i] + 8);
      const uint64_t count = (file_.get<uint64_t>(lines[i] + 0x10) - start) / kRecordBytes;
      read_line(track->second, file_.array(start, count, kRecordBytes, kRecordBytes));
    }
  }

 private:
  int64_t time_at(uint64_t offset) const {
    return static_cast<int64_t>(std::min<uint64_t>(file_.get<uint64_t>(offset), Trace::kFurthestTime));
  }

  void read_line(TrackId track, const Array& records) {
    const bool is_gpu = trace_.track(track).kind == format::TrackKind::kGpuQueue;
    const MetricId metric = trace_.metric(format::metric::kTraceTime, "ns");
    const StackId idle =
        trace_.stack(0, trace_.frame({format::FrameKind::kLabel, trace_.string("[not running]")}));
    for (uint64_t i = 0; i < records.count; ++i) {
      const int64_t start = time_at(records[i]);
      const int64_t end = std::max(start, time_at(records[std::min(i + 1, records.count - 1)]));
      const auto number = file_.get<uint32_t>(records[i] + 8);
      const auto index = meta_.context_index.find(number);
      const Context& context = meta_.contexts[index == meta_.context_index.end() ? 0 : index->second];
      if (is_gpu) {
        if (number != 0) add_gpu_work(track, start, end, context);
      } else if (number == 0) {
        trace_.add_sample(track, metric, start, 0, idle);
      } else {
        trace_.add_sample(track, metric, end, end - start, context.stack);
      }
    }
  }

  void add_gpu_work(TrackId track, int64_t start, int64_t end, const Context& context) {
    namespace category = format::category;
    namespace direction = format::direction;
    constexpr std::string_view kOperations[][3] = {{kKernelPlaceholder, category::kKernel, ""},
                                                   {"<gpu copyin>", category::kCopy, direction::kToDevice},
                                                   {"<gpu copyout>", category::kCopy, direction::kToHost},
                                                   {"<gpu copy>", category::kCopy, direction::kUnknown},
                                                   {"<gpu memset>", category::kMemset, category::kMemset}};
    const auto* known = std::find_if(std::begin(kOperations), std::end(kOperations), [&](const auto& row) {
      return row[0] == trace_.text(context.gpu_operation);
    });
    const bool is_known = known != std::end(kOperations);
    trace_.add_span({.track = track,
                     .start = start,
                     .duration = end - start,
                     .category = trace_.string(is_known ? (*known)[1] : "gpu_operation"),
                     .name = is_known && !(*known)[2].empty() ? trace_.string((*known)[2]) : context.function,
                     .stack = context.gpu_operation != 0 ? context.launch : context.stack});
  }

  DbFile& file_;
  const Meta& meta_;
  Trace& trace_;
};

using Parts = std::map<std::string, const Input*>;  // by the four letters that follow the magic

void read_part(const Input& input, std::string_view footer, Trace& trace,
               const std::function<void(DbFile&)>& read) {
  trace.salvage(input, [&] {
    DbFile file(input);
    read(file);
    if (!file.ends_with(footer)) throw Damage("is cut off");
  });
}

void read_database(const std::string& folder, const Parts& parts, Trace& trace) {
  if (!parts.contains("meta") || !parts.contains("prof")) {
    throw Error(shell_quoted(parts.begin()->second->path) + " is only a part of an HPCToolkit database",
                "Name the folder that holds meta.db and profile.db, such as " + shell_quoted(folder) + ".");
  }
  std::optional<Meta> meta;
  read_part(*parts.at("meta"), "_meta.db", trace, [&](DbFile& file) { meta = read_meta(file, trace); });
  if (!meta) return;
  TracksByProfile tracks;
  read_part(*parts.at("prof"), "_prof.db", trace,
            [&](DbFile& file) { read_profiles(file, *meta, trace, tracks); });
  if (!parts.contains("trce")) return;
  read_part(*parts.at("trce"), "trace.db", trace,
            [&](DbFile& file) { TraceReader(file, *meta, trace).read(tracks); });
}

bool recognises(const Input& input) {
  const std::string_view head = input.head;
  return head.starts_with(kMagic) && head.size() > kMagic.size() + 4 && head[kMagic.size() + 4] < ' ';
}

void read(std::span<const Input> inputs, Trace& trace) {
  std::map<std::string, Parts> databases;
  for (const Input& input : inputs) {
    const std::string head = Input(input.path, input.is_named).head;
    databases[std::string(directory_name(input.path))].try_emplace(
        head.substr(std::min(kMagic.size(), head.size()), 4), &input);
  }
  for (const auto& [folder, parts] : databases) read_database(folder, parts, trace);
}

}  // namespace
}  // namespace hpctoolkit

const Reader kHpctoolkit{"hpctoolkit", "HPCToolkit database", hpctoolkit::recognises, hpctoolkit::read};

}  // namespace wavelens::importers
