// Collective calls, and the bytes that a rank contributes to each. Arguments that mean nothing on this rank
// may hold anything, and are never looked at.

#include <algorithm>

#include "probes/mpi/roles.hpp"

namespace wavelens::mpi {
namespace {

using enum Parameter;
using format::Flow;

// The parameters that describe some data.
struct Side {
  Parameter count;
  Parameter counts;
  Parameter type;
  Parameter types;
};

constexpr Side kSending{kCount, kCounts, kType, kTypes};
constexpr Side kReceiving{kReceiveCount, kReceiveCounts, kReceiveType, kReceiveTypes};

class Collective {
 public:
  Collective(const Call& call, Word communicator)
      : call_(call),
        communicator_(communicator),
        is_inter_(communicator != library.abi.predefined.world &&
                  Library::ask(library.comm_test_inter, communicator) != 0),
        side_(call.has(kSendBuffer) && call.word(kSendBuffer) == library.abi.in_place ? kReceiving
                                                                                      : kSending) {}

  int64_t contribution() const {
    // In an intercommunicator the root's whole group only receives, or all but the root do nothing.
    if (is_inter_ && call_.has(kPeer) && !starts_at_root() && call_.integer(kPeer) < 0) return 0;
    if (starts_at_root() && !is_root()) return 0;
    switch (call_.function().share) {
      case Share::kEach:
      case Share::kEachFromRoot:
        return blocks(side_, ask(is_inter_ ? library.comm_remote_size : library.comm_size));
      case Share::kEachLocal:
        return blocks(side_, ask(library.comm_size));
      case Share::kEachNeighbour:
        return blocks(side_, neighbour_count());
      default:
        return call_.has(side_.counts) ? block(side_, ask(library.comm_rank)) : blocks(side_, 1);
    }
  }

  // A library may skip a collective that moves nothing. Every rank comes to the same answer.
  Flow flow(int64_t contributed) const {
    const Flow usual = call_.function().flow;
    if (is_inter_ || usual == Flow::kLoose) return Flow::kLoose;
    if (call_.has(kReceiveCounts)) return has_empty_block() ? Flow::kLoose : usual;
    if (contributed != 0) return usual;
    if (!starts_at_root() || is_root()) return Flow::kLoose;
    return blocks(call_.has(kReceiveType) ? kReceiving : kSending, 1) == 0 ? Flow::kLoose : usual;
  }

 private:
  int ask(Library::Question question) const { return Library::ask(question, communicator_); }

  bool starts_at_root() const {
    const Share share = call_.function().share;
    return share == Share::kOneFromRoot || share == Share::kEachFromRoot;
  }
  bool is_root() const {
    return call_.integer(kPeer) == (is_inter_ ? library.abi.root : ask(library.comm_rank));
  }

  int64_t block(const Side& side, int index) const {
    const int64_t count = call_.count_at(side.counts, index);
    if (!call_.has(side.types)) return Call::bytes_of(count, call_.handle(side.type));
    return call_.word(side.types) == 0
               ? 0
               : Call::bytes_of(count, library.abi.handle_at(call_.pointer(side.types), index));
  }

  int64_t blocks(const Side& side, int count) const {
    if (!call_.has(side.counts)) return call_.bytes(side.count, side.type) * count;
    int64_t sum = 0;
    const bool has_types = call_.has(side.types);
    for (int i = 0; i < count; ++i) sum += has_types ? block(side, i) : call_.count_at(side.counts, i);
    return has_types ? sum : Call::bytes_of(sum, call_.handle(side.type));
  }

  bool has_empty_block() const {
    for (int i = ask(library.comm_size) - 1; i > 0; --i) {
      if (call_.count_at(kReceiveCounts, i) == 0) return true;
    }
    return block(kReceiving, 0) == 0;
  }

  // Those that it sends to.
  int neighbour_count() const {
    const int topology = ask(library.topo_test);
    if (topology == library.abi.cartesian) return 2 * ask(library.cartdim_get);
    int sources = 0;
    int destinations = 0;
    int is_weighted = 0;
    if (topology == kDistributedGraph) {
      library.dist_graph_neighbors_count(communicator_, &sources, &destinations, &is_weighted);
    } else if (topology != kUndefined) {
      library.graph_neighbors_count(communicator_, ask(library.comm_rank), &destinations);
    }
    return destinations;
  }

  const Call& call_;
  Word communicator_;
  bool is_inter_;
  const Side& side_;
};

Part describe(const Call& call, Word scope) {
  Flow flow = call.function().flow;
  int64_t bytes = kNoBytes;
  if (call.has(kFile)) {
    if (call.has(kType)) bytes = call.bytes(kCount, kType);
  } else if (call.function().share != Share::kNothing && library.is_communicator(scope)) {
    const Collective collective(call, scope);
    bytes = collective.contribution();
    flow = collective.flow(bytes);
  }
  return {PartKind::kCollective, scope, call.peer(kPeer), static_cast<int32_t>(flow), bytes};
}

}  // namespace

int on_collective(Call& call) {
  const Word scope = call.scope();
  call.add(describe(call, scope));
  const int result = call.has(kNewRequest) ? call.run() : call.run_blocking();
  if (result == kSuccess) add_lifetimes(call, scope);
  return call.finish(result);
}

}  // namespace wavelens::mpi
