#include "model/merge/merging.hpp"

#include "model/merge/alignment.hpp"
#include "model/merge/joining.hpp"
#include "model/merge/match_blocks.hpp"
#include "model/merge/records.hpp"
#include "model/run_archive.hpp"

namespace wavelens::model::merge {
namespace {

constexpr SpanId kSpansPerBucket = 16 * kSpansPerBlock;

struct Plan {
  std::vector<Stream> streams;
  std::vector<size_t> shard_starts;  // and the end of the last
  size_t partitions = 1;

  size_t shard_count() const { return shard_starts.size() - 1; }
  void transfer(auto& archive) { archive(streams, shard_starts, partitions); }
};

// Each shard repeats what its streams share with the others', and one thread must join them, so they are few.
Plan make_plan(std::vector<Stream> streams, size_t workers) {
  constexpr uint64_t kSmallestShardBytes = 64 << 10;
  constexpr uint64_t kBytesPerPartition = 512 << 10;
  constexpr uint64_t kMostPartitions = 4096;
  const uint64_t total = bytes_of(streams);
  const uint64_t shards =
      workers == 1 ? 1 : std::clamp<uint64_t>(total / kSmallestShardBytes, 1, 3 * workers);
  Plan plan{std::move(streams), {0}, std::min(total / kBytesPerPartition + shards, kMostPartitions)};
  uint64_t bytes = 0;
  for (size_t stream = 0; stream < plan.streams.size(); ++stream) {
    if (stream != 0 && plan.shard_starts.size() < shards &&
        bytes >= total / shards * plan.shard_starts.size())
      plan.shard_starts.push_back(stream);
    bytes += bytes_of({&plan.streams[stream], 1});
  }
  plan.shard_starts.push_back(plan.streams.size());
  return plan;
}

// What every member must know of a shard.
struct Outline {
  SpanId span_count = 0;
  uint32_t site_count = 0;
  TimeRange times;  // of its ends
  std::vector<std::string> hosts;

  void transfer(auto& archive) { archive(span_count, site_count, times, hosts); }
};

SpanId span_count_of(const Digest& digest) {
  const std::vector<SegmentInfo>& infos = digest.segments;
  return infos.empty() ? 0 : infos.back().first_span - 1 + static_cast<SpanId>(infos.back().span_count);
}

uint32_t bucket_count(SpanId span_count) {
  return static_cast<uint32_t>(span_count / kSpansPerBucket + 1);
}

void add_tally(Digest& digest, const Tally& tally, bool has_aligned) {
  digest.run.facts[std::string(format::fact::kMessages)] = std::to_string(tally.messages);
  digest.run.facts[std::string(format::fact::kCollectives)] = std::to_string(tally.collectives);
  digest.run.facts[std::string(format::fact::kPartialCollectives)] =
      std::to_string(tally.partial_collectives);
  if (tally.early_messages == 0) return;
  digest.add_loss({"clocks", "messages, or parts of collectives, seem to arrive before they were sent",
                   has_aligned
                       ? "A clock may have jumped, or threads may have raced to use one tag. Waits for "
                         "these messages are not to be trusted."
                       : "Leave out --no-align.",
                   tally.early_messages});
}

class Merger {
 public:
  Merger(const std::string& recording, Workspace& workspace) : recording_(recording), workspace_(workspace) {}

  std::optional<Digest> merge(std::vector<Stream> streams, bool aligns_clocks) {
    agree_on_plan(std::move(streams));
    digests_.resize(plan_.shard_count());
    workspace_.share_out("reading the recording", plan_.shard_count(),
                         [&](size_t shard) { read_shard(shard); });
    learn_outlines();
    if (!times_.empty()) {
      if (aligns_clocks) align();
      workspace_.share_out_items("matching messages", plan_.partitions,
                                 [&](auto some) { match_partitions(some); });
      workspace_.share_out("indexing messages", bucket_count(span_count_),
                           [&](size_t task) { encode(task); });
    }
    if (!workspace_.crew().is_leader()) return std::nullopt;
    Digest digest = join_digests();
    for (size_t i = 0; i < bases_.size(); ++i) digest.streams[i].shift = std::move(bases_[i].shift);
    if (!times_.empty()) add_tally(digest, total_tally(), aligns_clocks);
    return digest;
  }

 private:
  void agree_on_plan(std::vector<Stream> streams) {
    const Crew& crew = workspace_.crew();
    workspace_.share_out("waiting for the other ranks", 1, [&](size_t) {
      plan_ = make_plan(std::move(streams), crew.size * crew.threads);
      Packer packer;
      if (crew.size > 1) packer(plan_);
      workspace_.put({Stage::kPlan}, packer.bytes);
    });
    if (!crew.is_leader())
      workspace_.for_each({Stage::kPlan}, [&](std::string_view bytes) { Unpacker{bytes}(plan_); });
  }

  void read_shard(size_t shard) {
    const size_t first = plan_.shard_starts[shard];
    const std::span<const Stream> streams(plan_.streams.data() + first,
                                          plan_.shard_starts[shard + 1] - first);
    const auto bytes = static_cast<double>(bytes_of(streams) + 1);
    RunBuilder builder;
    Outline outline;
    Scatter<EndCoder> messages(workspace_, Stage::kMessages);
    Scatter<EndCoder> collectives(workspace_, Stage::kCollectives);
    const std::function<void(End)> add_end = [&](End end) {
      end.stream = static_cast<uint32_t>(first + builder.digest().streams.size() - 1);
      outline.times.include(end.start);
      (end.is_of_message() ? messages : collectives)
          .add(static_cast<uint32_t>((end.key & UINT32_MAX) * plan_.partitions >> 32), end);
    };
    const StreamObserver observer{
        [&](const Segment& segment) { for_each_end(builder, segment, add_end); },
        [&](uint64_t more) { workspace_.advance(static_cast<double>(more) / bytes); }};
    for (const Stream& stream : streams) read_stream(recording_, stream, builder, observer);
    messages.flush();
    collectives.flush();
    hand_over(static_cast<uint32_t>(shard), builder.take(), outline);
  }

  void hand_over(uint32_t shard, Digest digest, Outline& outline) {
    outline.span_count = span_count_of(digest);
    outline.site_count = static_cast<uint32_t>(digest.sites.size());
    for (const StreamDigest& stream : digest.streams) outline.hosts.emplace_back(digest.host_of(stream));
    Packer packer;
    packer(outline);
    workspace_.put({Stage::kOutlines, shard}, packer.bytes);
    if (workspace_.crew().is_leader()) {
      digests_[shard] = std::move(digest);
    } else {
      workspace_.put({Stage::kDigests, shard}, pack_digest(digest));
    }
  }

  void learn_outlines() {
    uint32_t site_count = 0;
    for (uint32_t shard = 0; shard < plan_.shard_count(); ++shard) {
      workspace_.for_each({Stage::kOutlines, shard}, [&](std::string_view bytes) {
        auto outline = Unpacker(bytes).next<Outline>();
        bases_.insert(bases_.end(), outline.hosts.size(), {span_count_ + 1, site_count});
        std::ranges::move(outline.hosts, std::back_inserter(hosts_));
        span_count_ += outline.span_count;
        site_count += outline.site_count;
        times_ = {std::min(times_.low, outline.times.low), std::max(times_.high, outline.times.high)};
      });
    }
  }

  void align() {
    std::vector<ClockShift> shifts = align_clocks(workspace_, plan_.partitions, hosts_, times_);
    for (size_t stream = 0; stream < shifts.size(); ++stream)
      bases_[stream].shift = std::move(shifts[stream]);
  }

  void match_partitions(std::span<const uint32_t> partitions) {
    Scatter<MatchCoder> matches(workspace_, Stage::kMatches);
    const std::function<void(const Match&)> add = [&](const Match& match) {
      matches.add(static_cast<uint32_t>(match.span / kSpansPerBucket), match);
    };
    Tally tally;
    for (const uint32_t partition : partitions) {
      for (const Stage stage : {Stage::kMessages, Stage::kCollectives}) {
        for_each_group(records_in<EndCoder>(workspace_, {stage, partition}),
                       [&](Group group) { match_group(group, bases_, tally, add); });
      }
    }
    matches.flush();
    Packer packer;
    packer(tally);
    workspace_.put({Stage::kTallies}, packer.bytes);
  }

  void encode(size_t task) {
    const auto bucket = static_cast<uint32_t>(task);
    Packer packer;
    encode_blocks(records_in<MatchCoder>(workspace_, {Stage::kMatches, bucket}),
                  [&](uint64_t block, std::string_view bytes) { packer(block, bytes); });
    workspace_.put({Stage::kBlocks, bucket}, packer.bytes);
  }

  Digest take_digest(uint32_t shard) {
    workspace_.for_each({Stage::kDigests, shard},
                        [&](std::string_view bytes) { digests_[shard] = unpack_digest(bytes); });
    return std::move(digests_[shard]);
  }

  Digest join_digests() {
    if (plan_.shard_count() == 1) return take_digest(0);
    RunBuilder builder;
    for (uint32_t shard = 0; shard < plan_.shard_count(); ++shard) builder.absorb(take_digest(shard));
    return builder.take();
  }

  Tally total_tally() const {
    Tally total;
    workspace_.for_each({Stage::kTallies}, [&](std::string_view bytes) {
      const auto part = Unpacker(bytes).next<Tally>();
      total.messages += part.messages;
      total.collectives += part.collectives;
      total.partial_collectives += part.partial_collectives;
      total.early_messages += part.early_messages;
    });
    return total;
  }

  const std::string& recording_;
  Workspace& workspace_;
  Plan plan_;
  std::vector<Digest> digests_;  // by shard; the leader's own
  std::vector<StreamBase> bases_;
  std::vector<std::string> hosts_;
  SpanId span_count_ = 0;
  TimeRange times_;  // of all ends
};

}  // namespace

std::optional<Digest> merge_streams(const std::string& recording, std::vector<Stream> streams,
                                    Workspace& workspace, bool aligns_clocks) {
  return Merger(recording, workspace).merge(std::move(streams), aligns_clocks);
}

void for_each_block(const Workspace& workspace, const Digest& digest,
                    const std::function<void(uint64_t block, std::string_view bytes)>& visit) {
  for (uint32_t bucket = 0; bucket < bucket_count(span_count_of(digest)); ++bucket) {
    workspace.for_each({Stage::kBlocks, bucket}, [&](std::string_view bytes) {
      for (Unpacker unpacker(bytes); !unpacker.is_done();) {
        const auto block = unpacker.next<uint64_t>();
        visit(block, unpacker.next<std::string_view>());
      }
    });
  }
}

}  // namespace wavelens::model::merge
