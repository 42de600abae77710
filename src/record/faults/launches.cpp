#include "record/faults/launches.hpp"

#include <algorithm>

namespace wavelens::record {

void LaunchesInFlight::add(const ring::FaultLaunch& record, uint64_t ticks, const std::string& kernel,
                           const EventOrigin& origin) {
  // No driver queues as many, so the oldest have ended even if nothing has said so.
  constexpr size_t kMostInStream = 1 << 14;
  constexpr size_t kMostStreams = 1 << 9;
  if (streams_.size() >= kMostStreams && !streams_.contains({record.context, record.stream})) {
    streams_.erase(std::ranges::min_element(streams_, {}, [](const auto& stream) {
      return stream.second.empty() ? 0 : stream.second.rbegin()->second.ticks;
    }));
  }
  Stream& stream = streams_[{record.context, record.stream}];
  stream.insert(stream.end(), {record.link, {record.link, ticks, &kernel, origin, record.is_graph}});
  if (stream.size() > kMostInStream) stream.erase(stream.begin());
}

LaunchesInFlight::Launch* LaunchesInFlight::find(uint64_t link) {
  for (auto& [key, stream] : streams_) {
    if (const auto found = stream.find(link); found != stream.end()) return &found->second;
  }
  return nullptr;
}

void LaunchesInFlight::remove(uint64_t link) {
  for (auto& [key, stream] : streams_) stream.erase(link);
}

void LaunchesInFlight::finish(uint64_t link) {
  for (auto& [key, stream] : streams_) {
    const auto found = stream.find(link);
    if (found == stream.end()) continue;
    found->second.has_finished = !found->second.is_graph;  // its other nodes may still run
    stream.erase(stream.begin(), found);
    return;
  }
}

void LaunchesInFlight::settle(const ring::FaultSettled& record, uint64_t ticks) {
  for (auto next = streams_.begin(); next != streams_.end();) {
    auto& [key, stream] = *next;
    if (key.first == record.context &&
        (record.stream == ring::FaultSettled::kAllStreams || key.second == record.stream))
      std::erase_if(stream, [&](const auto& launch) { return launch.second.ticks < ticks; });
    next = stream.empty() ? streams_.erase(next) : std::next(next);
  }
}

std::vector<LaunchesInFlight::Launch> LaunchesInFlight::list() const {
  std::vector<Launch> all;
  for (const auto& [key, stream] : streams_) {
    for (const auto& [link, launch] : stream) all.push_back(launch);
  }
  std::ranges::stable_sort(all, {}, &Launch::ticks);
  return all;
}

}  // namespace wavelens::record
