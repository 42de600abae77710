#include "probes/gpu/collectives.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "format/collective_records.hpp"

namespace wavelens::gpu {
namespace {

// A thread's calls are gathered until its outermost group ends, and only then are their kernels launched.
struct Group {
  unsigned depth;
  ring::Collective last;
  bool is_mixed;  // of several communicators, or with other traffic: its kernels cannot be told apart
};

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] constinit thread_local Group group{};
// The library may build one collective out of other calls of its own.
[[gnu::tls_model("global-dynamic")]] constinit thread_local unsigned open_collectives = 0;

constinit Communicator communicators[8192] = {};
constinit std::atomic<bool> was_full = false;
constinit std::atomic<bool> has_reported_full = false;

constexpr std::string_view kAmongAll[] = {"ncclAllReduce", "ncclAllGather", "ncclReduceScatter",
                                          "ncclAlltoAll", "ncclAllToAll"};
constexpr std::string_view kRooted[] = {"ncclBroadcast", "ncclReduce", "ncclGather", "ncclScatter"};

// An empty collective launches nothing, and so waits for nobody.
ring::Collective number(const Call& call, Communicator* communicator) {
  constexpr uint64_t kLargestExactDouble = (uint64_t{1} << 53) - 1;
  const auto is_named = [name = std::string_view(call.name)](std::string_view one) { return one == name; };
  const bool is_among_all = std::ranges::any_of(kAmongAll, is_named);
  const uint64_t identity = communicator != nullptr ? communicator->identity.load() : 0;
  if (identity == 0 || !(is_among_all || std::ranges::any_of(kRooted, is_named))) return {};
  return {identity % kLargestExactDouble + 1, communicator->collectives++, communicator->size,
          is_among_all && call.bytes > 0};
}

void add_to_group(ring::Collective collective) {
  if (group.last.communicator != 0) {
    group.is_mixed |= group.last.communicator != collective.communicator;
    collective.waits_for_all &= group.last.waits_for_all;
  }
  group.is_mixed |= collective.communicator == 0;
  group.last = collective;
}

ring::CollectiveCall follow(const Call& call, Communicator* communicator) {
  const std::string_view name = call.name;
  ring::CollectiveCall told{};
  if (call.kind == CallKind::kCollective) {
    told.entered = number(call, communicator);
    if (call.bytes != 0 || told.entered.communicator == 0) add_to_group(told.entered);
  } else if (name == "ncclGroupStart") {
    ++group.depth;
  } else if (group.depth > 0 && (name == "ncclGroupEnd" || name == "ncclGroupSimulateEnd")) {
    --group.depth;
  }
  if (group.depth > 0) return told;
  if (!group.is_mixed) told.launched = group.last;
  group = {};
  return told;
}

}  // namespace

Communicator* communicator_at(uint64_t key) {
  constexpr size_t kMostTries = 64;
  for (size_t tries = 0; key != 0 && tries < kMostTries; ++tries) {
    Communicator& slot = communicators[(mix_bits(key) + tries) % std::size(communicators)];
    uint64_t found = slot.key;
    if (found == 0 && slot.key.compare_exchange_strong(found, key)) return &slot;
    if (found == key) return &slot;
  }
  if (key != 0) was_full = true;
  return nullptr;
}

void enter_collective_call(Tracer& tracer, const Call& call) {
  if (call.kind == CallKind::kCollective) ++open_collectives;
  tracer.enter(call);
}

void leave_collective_call(Tracer& tracer, const Call& call, Communicator* communicator) {
  if (was_full && !has_reported_full.exchange(true)) {
    tracer.report_loss(
        "some collectives were not matched across ranks, because the process has had thousands of "
        "communicators",
        "Reuse communicators.");
  }
  if (call.kind == CallKind::kCollective && open_collectives > 0) --open_collectives;
  const ring::CollectiveCall told =
      open_collectives == 0 ? follow(call, communicator) : ring::CollectiveCall{};
  tracer.leave(call, {reinterpret_cast<const char*>(&told), sizeof told});
}

void start_collective_group() {
  if (open_collectives == 0) ++group.depth;
}

}  // namespace wavelens::gpu
