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
  std::set<uint32_t> doubted;     // clocks on which an effect comes before its cause
  bool has_broken_bound = false;  // between two clocks, as they have been moved so far

  void absorb(Evidence& other) {
    bounds.absorb(other.bounds);
    doubted.merge(other.doubted);
    has_broken_bound |= other.has_broken_bound;
  }
  void transfer(auto& archive) { archive(bounds, doubted, has_broken_bound); }
};

struct Solution {
  Evidence evidence;
  FittedClocks fitted;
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
    const Solution of_hosts = solve(hosts_, host_count_);
    const std::set<uint32_t>& doubted = of_hosts.evidence.doubted;
    if (doubted.empty()) return by_stream(of_hosts.fitted, hosts_);
    std::vector<uint32_t> clocks = hosts_;
    for (size_t stream = 0; stream < clocks.size(); ++stream) {
      if (doubted.contains(hosts_[stream])) clocks[stream] = static_cast<uint32_t>(host_count_ + stream);
    }
    Solution apart = solve(clocks, host_count_ + clocks.size());
    // The fault is then in the matching, as when threads race to send with one tag.
    if (!apart.fitted.keeps_all_bounds) return by_stream(of_hosts.fitted, hosts_);
    return by_stream(apart.fitted, with_untied_following(clocks, apart.evidence, apart.fitted));
  }

 private:
  // Which ends of a collective matter depends on the clocks, so those are looked at again after each move.
  Solution solve(const std::vector<uint32_t>& clocks, size_t clock_count) {
    constexpr int kMostRounds = 12;
    Solution solution{{ClockBounds(grid_)}, {std::vector<ClockShift>(clock_count)}};
    for (int round = 0; round < kMostRounds && solution.fitted.keeps_all_bounds; ++round) {
      Evidence more = gather(clocks, by_stream(solution.fitted, clocks), round == 0);
      solution.evidence.absorb(more);
      if (!more.has_broken_bound) break;
      solution.fitted = fit_clocks(solution.evidence.bounds, clock_count, grid_);
    }
    return solution;
  }

  Evidence gather(const std::vector<uint32_t>& clocks, const std::vector<ClockShift>& shifts,
                  bool with_messages) {
    const Bucket bucket{Stage::kBounds, gatherings_++};
    workspace_.share_out_items("comparing clocks", partitions_, [&](std::span<const uint32_t> partitions) {
      Evidence evidence{ClockBounds(grid_)};
      for (const uint32_t partition : partitions) {
        if (with_messages) add_ends({Stage::kMessages, partition}, clocks, shifts, evidence);
        add_ends({Stage::kCollectives, partition}, clocks, shifts, evidence);
      }
      evidence.bounds.hulls();
      Packer packer;
      packer(evidence);
      workspace_.put(bucket, packer.bytes);
    });
    Evidence all{ClockBounds(grid_)};
    workspace_.for_each(bucket, [&](std::string_view bytes) {
      Evidence part{ClockBounds(grid_)};
      Unpacker unpacker(bytes);
      unpacker(part);
      all.absorb(part);
    });
    return all;
  }

  void add_ends(Bucket bucket, const std::vector<uint32_t>& clocks, const std::vector<ClockShift>& shifts,
                Evidence& evidence) const {
    const std::function<void(const Precedence&)> add = [&](const Precedence& order) {
      const int64_t lead = saturating_sum(order.effect_ns, -std::max(order.cause_ns, -INT64_MAX));
      if (clocks[order.from] != clocks[order.to]) {
        evidence.bounds.add(clocks[order.from], clocks[order.to], {order.cause_ns, lead});
        evidence.has_broken_bound |=
            shifts[order.to].applied(order.effect_ns) < shifts[order.from].applied(order.cause_ns);
      } else if (lead < 0) {
        evidence.doubted.insert(clocks[order.from]);
      }
    };
    for_each_group(records_in<EndCoder>(workspace_, bucket),
                   [&](Group group) { for_each_precedence(group, shifts, add); });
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
  uint32_t gatherings_ = 0;
};

}  // namespace

std::vector<ClockShift> align_clocks(Workspace& workspace, size_t partitions,
                                     const std::vector<std::string>& hosts, TimeRange unix_times) {
  return Aligner(workspace, partitions, hosts, unix_times).align();
}

}  // namespace wavelens::model::merge
