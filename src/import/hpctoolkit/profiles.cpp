#include "import/hpctoolkit/profiles.hpp"

#include <fmt/core.h>

#include <cmath>

#include "import/syntax/decimal.hpp"

namespace wavelens::importers::hpctoolkit {
namespace {

constexpr uint64_t kValueBytes = 10;
constexpr uint64_t kIndexBytes = 12;
constexpr uint64_t kIdentifierBytes = 16;

class ProfileReader {
 public:
  ProfileReader(DbFile& file, const Meta& meta, Trace& trace)
      : file_(file), meta_(meta), trace_(trace), remainders_(meta.measures.size()) {}

  TrackId add_track(uint64_t tuple) {
    const Array identifiers =
        file_.array(tuple + 8, file_.get<uint16_t>(tuple), kIdentifierBytes, kIdentifierBytes);
    format::Process process;
    format::Track track{.name = "thread"};
    for (uint64_t i = 0; i < identifiers.count; ++i) {
      const auto kind_number = file_.get<uint8_t>(identifiers[i]);
      const std::string_view kind = kind_number < meta_.identifier_kinds.size()
                                        ? std::string_view(meta_.identifier_kinds[kind_number])
                                        : "";
      const auto number = static_cast<int32_t>(file_.get<uint32_t>(identifiers[i] + 4) & INT32_MAX);
      if (kind == "NODE") process.host = fmt::format("node {:x}", file_.get<uint64_t>(identifiers[i] + 8));
      if (kind == "RANK") process.rank = number;
      if (kind == "THREAD") track.name = fmt::format("thread {}", number);
      if (kind == "GPUSTREAM") track.name = fmt::format("stream {}", number);
      if (kind.starts_with("GPU")) track.kind = format::TrackKind::kGpuQueue;
      if (kind == "GPUDEVICE" || (kind == "GPUCONTEXT" && track.device < 0)) track.device = number;
    }
    process.name = process.rank >= 0 ? fmt::format("rank {}", process.rank) : process.host;
    const auto [entry, is_new] = processes_.try_emplace({process.host, process.rank});
    if (is_new) entry->second = trace_.add_process(process);
    return trace_.add_track(entry->second, track);
  }

  // The values of single instructions are stored under contexts that meta.db leaves out. So a context's own
  // share is taken to be its inclusive value less those of the children that it does list.
  void add_values(uint64_t block, TrackId track) {
    const Array values =
        file_.array(file_.pointer(block + 8), file_.get<uint64_t>(block), kValueBytes, kValueBytes);
    const Array index =
        file_.array(file_.pointer(block + 0x18), file_.get<uint32_t>(block + 0x10), kIndexBytes, kIndexBytes);
    shares_.clear();
    uint64_t next = 0;
    for (uint64_t i = 0; i < index.count; ++i) {
      const uint64_t end = i + 1 < index.count ? file_.get<uint64_t>(index[i + 1] + 4) : values.count;
      if (end < next || end > values.count) throw Damage("is damaged: its values are out of order");
      const auto context = meta_.context_index.find(file_.get<uint32_t>(index[i]));
      for (; next < end && context != meta_.context_index.end(); ++next)
        add_inclusive(context->second, values[next]);
      next = end;
    }
    for (const auto& [key, share] : shares_) add_sample(track, key.first, key.second, share);
  }

 private:
  struct Share {
    double inclusive = 0;
    double of_children = 0;
  };

  void add_inclusive(uint32_t context, uint64_t offset) {
    const auto measure = meta_.measure_of_inclusive.find(file_.get<uint16_t>(offset));
    if (measure == meta_.measure_of_inclusive.end()) return;
    const auto value = file_.get<double>(offset + 2);
    shares_[{measure->second, context}].inclusive += value;
    if (context != 0) shares_[{measure->second, meta_.contexts[context].parent}].of_children += value;
  }

  // What rounding takes from one value goes to the next, so that totals stay right.
  void add_sample(TrackId track, uint32_t measure_index, uint32_t context, const Share& share) {
    constexpr double kRoundingNoise = 1e-12;
    const double own = share.inclusive - share.of_children;
    if (share.inclusive == 0 || std::abs(own) <= kRoundingNoise * std::abs(share.inclusive)) return;
    const Measure& measure = meta_.measures[measure_index];
    const double exact = own * measure.scale + remainders_[measure_index];
    const std::optional<int64_t> value = rounded(exact);
    if (!value)
      return trace_.add_loss("a value is no number, or too large, and was left out", "Run hpcprof again.");
    remainders_[measure_index] = exact - static_cast<double>(*value);
    if (*value != 0)
      trace_.add_sample(track, trace_.metric(measure.name, measure.unit), std::nullopt, *value,
                        meta_.contexts[context].stack);
  }

  DbFile& file_;
  const Meta& meta_;
  Trace& trace_;
  std::map<std::pair<std::string, int32_t>, ProcessId> processes_;  // by node and rank
  std::map<std::pair<uint32_t, uint32_t>, Share> shares_;           // by measure and context
  std::vector<double> remainders_;                                  // by measure
};

}  // namespace

void read_profiles(DbFile& file, const Meta& meta, Trace& trace, TracksByProfile& tracks) {
  const uint64_t header = file.section(0);
  const Array profiles = file.array(file.pointer(header), file.get<uint32_t>(header + 8),
                                    file.get<uint8_t>(header + 0x0C), 0x28);
  ProfileReader reader(file, meta, trace);
  for (uint64_t i = 1; i < profiles.count; ++i) {
    const bool is_summary = profiles.stride >= 0x2C && (file.get<uint32_t>(profiles[i] + 0x28) & 1) != 0;
    if (!is_summary) tracks[i] = reader.add_track(file.pointer(profiles[i] + 0x20));
  }
  for (const auto& [index, track] : tracks) reader.add_values(profiles[index], track);
}

}  // namespace wavelens::importers::hpctoolkit
