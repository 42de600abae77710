#include "record/monitor/own_counters.hpp"

#include <algorithm>
#include <map>

namespace wavelens::record {

bool is_process_reading(std::string_view name) {
  constexpr std::string_view kNames[] = {"cpu_percent",
                                         "rss_bytes",
                                         "minor_faults_total",
                                         "major_faults_total",
                                         "disk_read_bytes_total",
                                         "disk_write_bytes_total",
                                         "voluntary_context_switches_total",
                                         "involuntary_context_switches_total"};
  return std::find(std::begin(kNames), std::end(kNames), name) != std::end(kNames);
}

std::optional<format::Batch> with_clashes_renamed(const format::Batch& batch) {
  const auto clashes = [&](const format::Counter& counter) {
    return batch.tracks[counter.track].key == format::kProcessTrackKey &&
           is_process_reading(batch.strings[counter.name]);
  };
  if (std::none_of(batch.counters.begin(), batch.counters.end(), clashes)) return std::nullopt;
  format::Batch copy = batch;
  std::map<format::StringId, format::StringId> renamed;
  for (format::Counter& counter : copy.counters) {
    if (!clashes(counter)) continue;
    const auto [entry, is_new] = renamed.try_emplace(counter.name, copy.strings.size());
    if (is_new) copy.strings.push_back("program_" + batch.strings[counter.name]);
    counter.name = entry->second;
  }
  return copy;
}

}  // namespace wavelens::record
