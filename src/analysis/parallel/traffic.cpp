#include "analysis/parallel/traffic.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <bit>

#include "base/hash.hpp"
#include "format/parallel_names.hpp"

namespace wavelens::analysis {

Traffic traffic_of(const Selection& selection) {
  namespace value = format::value;
  Traffic traffic;
  tsl::robin_map<uint64_t, Volume, MixedHash> pairs;
  const auto add = [&](const model::Span& span, const SpanValues& values) {
    const int64_t direction = values.find(value::kSent) ? 1 : values.find(value::kOneSided).value_or(0);
    const int64_t own = selection.run().process_of(span.track).rank;
    const int64_t peer = direction == 0 ? -1 : values.find(value::kPeer).value_or(-1);
    if (own < 0 || peer < 0 || peer >= INT32_MAX) return;
    const Volume volume{1, std::max<int64_t>(span.bytes, 0)};
    pairs[direction > 0 ? own << 32 | peer : peer << 32 | own].add(volume);
    traffic.by_size[std::bit_width(static_cast<uint64_t>(volume.bytes))].add(volume);
    traffic.total.add(volume);
    traffic.highest_rank = static_cast<int32_t>(std::max<int64_t>({traffic.highest_rank, own, peer}));
  };
  selection.for_each_span_among(std::array{format::category::kMpi, format::category::kMessage}, add);
  traffic.pairs.reserve(pairs.size());
  for (const auto& [key, volume] : pairs)
    traffic.pairs.push_back({static_cast<int32_t>(key >> 32), static_cast<int32_t>(key), volume});
  std::ranges::sort(traffic.pairs, {},
                    [](const Traffic::Pair& pair) { return std::pair(pair.from, pair.to); });
  return traffic;
}

}  // namespace wavelens::analysis
