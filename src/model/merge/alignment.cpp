// The streams of one machine are taken to have one clock, unless their own messages show that they cannot: a
// name may stand for several machines, and processors' counters may differ. Each then gets its own.

#include "model/merge/alignment.hpp"

#include <set>

#include "model/archive.hpp"
#include "model/merge/clock_fitting.hpp"
#include "model/merge/joining.hpp"
#include "model/merge/records.hpp"

namespace wavelens::model::merge {
namespace {

struct Evidence {
  ClockBounds bounds;
  std::set<uint32_t> doubted;  // clocks on which an effect comes before its cause

  void transfer(auto& archive) { archive(bounds, doubted); }
};

class Aligner {
 public:
  Aligner(Workspace& workspace, size_t partitions, const std::vector<std::string>& hosts,
          TimeRange unix_times)
      : workspace_(workspace), partitions_(partitions), grid_(knots_over(unix_times)) {
    std::map<std::string_view, uint32_t> numbers;
    for (const std::string& host : hosts)
      hosts_.push_back(numbers.try_emplace(host, numbers.size()).first->second);
    host_count_ = numbers.size();
  }

  std::vector<ClockShift> align() {
    Evidence of_hosts = gather(Stage::kHostBounds, hosts_);
    if (!of_hosts.doubted.empty()) {
      std::vector<uint32_t> clocks = hosts_;
      for (size_t stream = 0; stream < clocks.size(); ++stream) {
        if (of_hosts.doubted.contains(hosts_[stream]))
          clocks[stream] = static_cast<uint32_t>(host_count_ + stream);
      }
      Evidence of_streams = gather(Stage::kProcessBounds, clocks);
      const FittedClocks fitted = fit_clocks(of_streams.bounds, host_count_ + clocks.size(), grid_);
      // Otherwise the fault is in the matching, as when threads race to send with one tag.
      if (fitted.keeps_all_bounds)
        return by_stream(fitted, with_untied_following(clocks, of_streams, fitted));
    }
    return by_stream(fit_clocks(of_hosts.bounds, host_count_, grid_), hosts_);
  }

 private:
  Evidence gather(Stage stage, const std::vector<uint32_t>& clocks) {
    workspace_.share_out_items("comparing clocks", partitions_, [&](std::span<const uint32_t> partitions) {
      Evidence evidence{ClockBounds(grid_)};
      for (const uint32_t partition : partitions) add_partition(partition, clocks, evidence);
      evidence.bounds.hulls();
      Packer packer;
      packer(evidence);
      workspace_.put({stage}, packer.bytes);
    });
    Evidence all{ClockBounds(grid_)};
    workspace_.for_each({stage}, [&](std::string_view bytes) {
      Evidence part{ClockBounds(grid_)};
      Unpacker unpacker(bytes);
      unpacker(part);
      all.bounds.absorb(part.bounds);
      all.doubted.merge(part.doubted);
    });
    return all;
  }

  void add_partition(uint32_t partition, const std::vector<uint32_t>& clocks, Evidence& evidence) const {
    const std::function<void(const Precedence&)> add = [&](const Precedence& order) {
      const int64_t lead = saturating_sum(order.effect_ns, -std::max(order.cause_ns, -INT64_MAX));
      if (clocks[order.from] != clocks[order.to]) {
        evidence.bounds.add(clocks[order.from], clocks[order.to], {order.cause_ns, lead});
      } else if (lead < 0) {
        evidence.doubted.insert(clocks[order.from]);
      }
    };
    std::vector<End> ends = records_in<End>(workspace_, {Stage::kEnds, partition});
    for_each_group(ends, [&](Group group) { for_each_precedence(group, add); });
  }

  // A stream with no messages goes by the least moved one of its machine.
  std::vector<uint32_t> with_untied_following(std::vector<uint32_t> clocks, Evidence& evidence,
                                              const FittedClocks& fitted) const {
    std::vector<bool> is_tied(fitted.shifts.size());
    for (const auto& [link, hull] : evidence.bounds.hulls()) is_tied[link.from] = is_tied[link.to] = true;
    const auto distance = [&](uint32_t clock) { return std::abs(fitted.shifts[clock].at(grid_.first_knot)); };
    std::map<uint32_t, uint32_t> leaders;
    for (size_t stream = 0; stream < clocks.size(); ++stream) {
      if (!is_tied[clocks[stream]]) continue;
      uint32_t& leader = leaders.try_emplace(hosts_[stream], clocks[stream]).first->second;
      if (distance(clocks[stream]) < distance(leader)) leader = clocks[stream];
    }
    for (size_t stream = 0; stream < clocks.size(); ++stream) {
      if (!is_tied[clocks[stream]] && leaders.contains(hosts_[stream]))
        clocks[stream] = leaders[hosts_[stream]];
    }
    return clocks;
  }

  static std::vector<ClockShift> by_stream(const FittedClocks& fitted, const std::vector<uint32_t>& clocks) {
    std::vector<ClockShift> shifts;
    shifts.reserve(clocks.size());
    for (const uint32_t clock : clocks) shifts.push_back(fitted.shifts[clock]);
    return shifts;
  }

  Workspace& workspace_;
  size_t partitions_;
  ClockShift grid_;
  std::vector<uint32_t> hosts_;  // by stream
  size_t host_count_ = 0;
};

}  // namespace

std::vector<ClockShift> align_clocks(Workspace& workspace, size_t partitions,
                                     const std::vector<std::string>& hosts, TimeRange unix_times) {
  return Aligner(workspace, partitions, hosts, unix_times).align();
}

}  // namespace wavelens::model::merge
