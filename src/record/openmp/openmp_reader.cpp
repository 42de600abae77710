// Reads the OpenMP topic, and puts its events and the samples of its threads in one order of time.

#include "format/metrics.hpp"
#include "record/openmp/teams.hpp"
#include "record/topics/event_order.hpp"
#include "record/topics/recorded_time.hpp"
#include "record/topics/topics.hpp"

namespace wavelens::record {

struct Sighting {
  struct Time {
    format::Track thread;  // with no key, it is the one that EventOrigins knows
    std::string_view metric;
    uint64_t ticks;
    int64_t ns;
  };

  uint64_t thread_key;
  Path path;
  openmp::Teams::Seen seen;
  bool is_placed = false;
  std::vector<Time> times;  // that wait for that
};

namespace openmp {
namespace {

using ring::OpenMpEvent;
using Seen = Teams::Seen;

struct OpenmpEvent {
  enum class Source : uint8_t { kProbe, kSighting, kThreadEnd };

  uint64_t ticks;
  uint64_t word;
  uint32_t thread;
  KeptPath path;
  uint32_t number;
  OpenMpEvent what;
  Source source;
};

class Reader final : public TopicReader, public Placer {
 public:
  explicit Reader(ProcessBatch& out) : out_(out), origins_(out), order_(out.run.clock), time_(out) {
    out.placer = this;
  }

  bool on_record(RingTranslator& ring, std::string_view bytes) override {
    ring::EventHead head;
    EventOrigin origin;
    uint64_t word = 0;
    if (!origins_.take_own_head(ring, bytes, head, origin) || !take_value(bytes, word)) return false;
    const auto what = static_cast<OpenMpEvent>(head.kind);
    if (what >= OpenMpEvent::kCount || (what >= OpenMpEvent::kEnter && !is_inner_construct(head.number)))
      return false;
    if (ring.thread().tid == 0) return true;  // the spare ring, which does not tell threads apart
    if (ring.thread().key != last_key_)
      last_member_ =
          &members_.try_emplace(last_key_ = ring.thread().key, Member{origin.thread}).first->second;
    if (what <= OpenMpEvent::kJoin) follow_regions(*last_member_, what, word, origin.path);
    order_.add(kFirstRingQueue + origin.ring) = {head.ticks,  word,        origin.thread,
                                                 origin.path, head.number, what};
    return true;
  }

  void after_drain() override {
    order_.release_settled([&](const OpenmpEvent& event) { apply(event); });
    origins_.end_round();
  }

  void before_batch(bool is_last) override {
    if (is_last) order_.release_all([&](const OpenmpEvent& event) { apply(event); });
    advance(is_last ? out_.run.clock.ticks() : order_.released_ticks(), out_.pauses.is_paused());
    teams_.end_batch(is_last);
    ledger_.end_batch();
    sort_samples(out_.builder.batch());
    origins_.reuse_numbers([&](EventOrigins::Threads& held) {
      for (const auto& [key, member] : members_) held.insert(member.thread);
      teams_.list_threads(held);
    });
  }

  bool has_been_in_team(const RingTranslator& ring) override { return member_on(ring) != nullptr; }

  Path place(const RingTranslator& ring, const Path& own) override {
    Member* member = member_on(ring);
    return member == nullptr ? own : grafts_.graft(root_of(*member), own, Tail::kKept);
  }

  KeptPath place(const RingTranslator& ring, KeptPath own) override {
    Member* member = member_on(ring);
    return member == nullptr ? own : grafts_.graft(root_of(*member), own, Tail::kKept);
  }

  bool take_cpu_sample(const RingTranslator& ring, const CpuSample& sample, const Path& own) override {
    Member* member = member_on(ring);
    if (member == nullptr) return false;
    // Any stack but the ring's own is the last sample's again, which may have been in an earlier region.
    if (!member->last_sample || &own == &ring.path()) {
      const uint32_t queue = kFirstRingQueue + origins_.origin_of(ring).ring;
      member->last_sample = see(queue, sample.ticks, {ring.thread().key, own, Seen::kRunning});
    }
    member->last_sample->times.push_back({{}, format::kCpuTime, sample.ticks, sample.ns});
    if (sample.is_fault)
      member->last_sample->times.push_back({{}, format::metric::kFaultTime, sample.ticks, sample.ns});
    if (member->last_sample->is_placed) write_times(*member->last_sample);
    return true;
  }

  void end_thread(const RingTranslator& ring, uint64_t ticks) override {
    if (member_on(ring) == nullptr) return;
    member_on(ring)->last_sample = nullptr;
    const EventOrigin origin = origins_.origin_of(ring);
    order_.add(kFirstRingQueue + origin.ring) = {.ticks = ticks,
                                                 .word = ring.thread().key,
                                                 .thread = origin.thread,
                                                 .source = OpenmpEvent::Source::kThreadEnd};
  }

  std::shared_ptr<Sighting> see_blocked(const format::Track& thread, const Path& own) override {
    return see(kBlockedQueue, out_.run.clock.ticks(), {thread.key, own, Seen::kBlocked});
  }

  std::shared_ptr<Sighting> see_runnable(const format::Track& thread, int64_t now_ns,
                                         const Path& own) override {
    const auto member = members_.find(thread.key);
    if (member != members_.end() && member->second.last_sample) return member->second.last_sample;
    return see(kRunnableQueue, out_.run.clock.ticks_at(now_ns), {thread.key, own, Seen::kRunnable});
  }

  void add_time(Sighting& sighting, const format::Track& thread, std::string_view metric, int64_t now_ns,
                int64_t value_ns) override {
    if (value_ns <= 0) return;
    sighting.times.push_back({thread, metric, out_.run.clock.ticks_at(now_ns), value_ns});
    if (sighting.is_placed) write_times(sighting);
  }

 private:
  enum Queue : uint8_t { kBlockedQueue, kRunnableQueue, kFirstRingQueue };

  // A thread as far as its ring has been read, which is ahead of Teams.
  struct Member {
    uint32_t thread;
    uint64_t opened = 0;  // the last region that it did
    uint64_t serves = 0;  // the last in which it was a worker
    std::shared_ptr<Sighting> last_sample;
  };

  static bool is_inner_construct(uint32_t number) {
    number &= ~ring::kOpenMpInPause;
    return number > static_cast<uint32_t>(Construct::kImplicitTask) &&
           number < static_cast<uint32_t>(Construct::kCount);
  }

  Member* member_on(const RingTranslator& ring) {
    const auto found = members_.find(ring.thread().key);
    return found == members_.end() ? nullptr : &found->second;
  }

  // 0 also if the opener's ring comes after the worker's, and has not been read so far.
  KeptPath root_of(const Member& member) const {
    const auto found = member.serves == 0 ? region_paths_.end() : region_paths_.find(member.serves);
    return found == region_paths_.end() ? 0 : found->second;
  }

  void follow_regions(Member& member, OpenMpEvent what, uint64_t region, KeptPath own_path) {
    if (what == OpenMpEvent::kFork) {
      member.opened = region;
      const KeptPath path = grafts_.graft(root_of(member), own_path, Tail::kDropped);
      region_paths_[region] = path;
    } else if (what == OpenMpEvent::kMember && region != member.opened) {
      member.serves = region;
    }
  }

  std::shared_ptr<Sighting> see(uint32_t queue, uint64_t ticks, Sighting sighting) {
    order_.add(queue) = {.ticks = ticks, .word = ++sighting_count_, .source = OpenmpEvent::Source::kSighting};
    return sightings_[sighting_count_] = std::make_shared<Sighting>(std::move(sighting));
  }

  void advance(uint64_t ticks, bool is_in_pause) {
    if (ticks > now_.ticks) now_ = {ticks, std::max(now_.ns, time_.observe(ticks, is_in_pause))};
    now_.is_in_pause = is_in_pause;
  }

  // One that was sampled after its end is still needed, for that sample's track.
  void forget_member(uint64_t key) {
    const auto member = members_.find(key);
    if (member == members_.end() || member->second.last_sample) return;
    members_.erase(member);
    last_key_ = UINT64_MAX;
  }

  void apply(const OpenmpEvent& event) {
    if (event.source == OpenmpEvent::Source::kSighting) return apply_sighting(event);
    if (event.source == OpenmpEvent::Source::kThreadEnd) {
      advance(event.ticks, now_.is_in_pause);
      forget_member(event.word);
      return teams_.end_thread(event.thread);
    }
    advance(event.ticks, (event.number & ring::kOpenMpInPause) != 0);
    const uint32_t number = event.number & ~ring::kOpenMpInPause;
    switch (event.what) {
      case OpenMpEvent::kFork:
        return teams_.fork(event.thread, event.word, event.path, number);
      case OpenMpEvent::kMember:
        return teams_.begin_member(event.thread, event.word, number);
      case OpenMpEvent::kJoin:
        region_paths_.erase(teams_.join(event.thread));
        return;
      case OpenMpEvent::kEnter:
        return teams_.enter(event.thread, static_cast<Construct>(number), event.path, event.word);
      default:
        return teams_.leave(event.thread, static_cast<Construct>(number));
    }
  }

  // Only what is recorded is seen.
  void apply_sighting(const OpenmpEvent& event) {
    const std::shared_ptr<Sighting> sighting = std::move(sightings_.extract(event.word).mapped());
    if (const auto member = members_.find(sighting->thread_key); member != members_.end()) {
      if (sighting->seen != Seen::kRunnable) advance(event.ticks, false);
      sighting->path = teams_.see(member->second.thread, sighting->path, sighting->seen);
    }
    sighting->is_placed = true;
    write_times(*sighting);
  }

  void write_times(Sighting& sighting) {
    format::BatchBuilder& builder = out_.builder;
    const auto member = members_.find(sighting.thread_key);
    for (const Sighting::Time& time : std::exchange(sighting.times, {})) {
      const uint32_t track =
          member != members_.end() ? origins_.track(member->second.thread) : builder.track(time.thread);
      builder.batch().samples.push_back({track, builder.metric(summed_metric(time.metric, "ns")), time.ticks,
                                         time.ns, out_.paths.store(sighting.path)});
    }
  }

  ProcessBatch& out_;
  EventOrigins origins_;
  EventOrder<OpenmpEvent> order_;
  RecordedTime time_;
  Moment now_;
  Grafts grafts_{out_.paths};
  Ledger ledger_{out_, origins_, now_};
  Teams teams_{out_.paths, grafts_, ledger_, now_};

  std::unordered_map<uint64_t, Member> members_;  // by the key of its track
  uint64_t last_key_ = UINT64_MAX;
  Member* last_member_ = nullptr;
  tsl::robin_map<uint64_t, KeptPath, MixedHash> region_paths_;  // of those whose joins are yet to be applied
  std::unordered_map<uint64_t, std::shared_ptr<Sighting>> sightings_;
  uint64_t sighting_count_ = 0;
};

}  // namespace
}  // namespace openmp

std::unique_ptr<TopicReader> make_openmp_reader(ProcessBatch& out) {
  return std::make_unique<openmp::Reader>(out);
}

}  // namespace wavelens::record
