// Tells the recorder who is in a new communicator.

#include <algorithm>
#include <numeric>

#include "probes/mpi/roles.hpp"

namespace wavelens::mpi {
namespace {

using enum Parameter;

// Turns ranks into runs with even steps, of which most communicators have one.
class Runs {
 public:
  Runs(Call& call, PartKind kind) : call_(call), kind_(kind) {}

  void add(int32_t rank) {
    if (count_ == 1) step_ = rank - first_;
    if (count_ > 1 && rank != first_ + count_ * step_) end();
    if (count_++ == 0) first_ = rank;
  }

  void end() {
    if (count_ != 0) call_.add({kind_, 0, first_, count_ == 1 ? 0 : step_, count_});
    count_ = 0;
  }

 private:
  Call& call_;
  PartKind kind_;
  int32_t first_ = 0;
  int32_t step_ = 0;
  int64_t count_ = 0;
};

void add_members(Call& call, PartKind kind, Word communicator) {
  constexpr int kAtOnce = 256;
  Word group = 0;
  Word world = 0;
  if ((kind == PartKind::kMembers ? library.comm_group : library.comm_remote_group)(communicator, &group) !=
      kSuccess)
    return;
  library.comm_group(library.abi.predefined.world, &world);
  Runs runs(call, kind);
  int own_ranks[kAtOnce];
  int world_ranks[kAtOnce];
  for (int first = 0, size = Library::ask(library.group_size, group); first < size; first += kAtOnce) {
    const int count = std::min(kAtOnce, size - first);
    std::iota(own_ranks, own_ranks + count, first);
    library.group_translate_ranks(group, count, own_ranks, world, world_ranks);
    for (const int rank : std::span(world_ranks, count)) runs.add(rank < 0 ? kNoRank : rank);
  }
  runs.end();
  library.group_free(&world);
  library.group_free(&group);
}

}  // namespace

void add_lifetimes(Call& call, Word scope) {
  if (call.has(kFreed) || call.has(kClosed)) return call.add({PartKind::kFreed, scope});
  if (call.has(kOpened)) return call.add({PartKind::kDuplicate, *call.pointer<Word>(kOpened)});
  if (call.has(kDuplicate)) return call.add({PartKind::kDuplicate, call.handle_behind(kDuplicate)});

  const Word made = call.handle_behind(call.has(kChild) ? kChild : kJoined);
  if (!library.is_communicator(made)) return;
  add_members(call, PartKind::kMembers, made);
  if (Library::ask(library.comm_test_inter, made) != 0) add_members(call, PartKind::kRemoteMembers, made);
  call.add({call.has(kChild) ? PartKind::kChild : PartKind::kJoined, made, kNoRank, call.tag(kTag)});
}

}  // namespace wavelens::mpi
