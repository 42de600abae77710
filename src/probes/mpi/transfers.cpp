// Calls that move data between two ranks, or between a rank and a file.

#include <algorithm>

#include "probes/mpi/roles.hpp"

namespace wavelens::mpi {
namespace {

using enum Parameter;

Part about(const Call& call, Word scope) {
  return {PartKind::kAbout, scope, call.peer(kPeer), call.tag(kTag),
          call.has(kType) ? call.bytes(kCount, kType) : kNoBytes};
}

// Announcing a send delays its message. A small one is copied and so hardly ever waits, unless it is meant
// to.
bool may_send_block(const Call& call, int64_t bytes) {
  constexpr int64_t kSurelyEager = 256;
  return bytes > kSurelyEager || call.function().name == "MPI_Ssend";
}

int receive_and_finish(Call& call) {
  const void* status = call.keep_status();
  const int result = call.run_blocking();
  if (library.has_worked(result)) call.add_status(PartKind::kStatus, 0, library.abi.status_at(status));
  return call.finish(result);
}

}  // namespace

int on_plain(Call& call) {
  const Word scope = call.scope();
  call.add(about(call, scope));
  const int result = call.has(kNewRequest) ? call.run() : call.run_blocking();
  if (result == kSuccess) add_lifetimes(call, scope);
  return call.finish(result);
}

int on_message(Call& call) {
  const Word communicator = call.handle(kCommunicator);
  int64_t bytes = 0;
  if (call.has(kPeer)) {
    const int32_t peer = call.peer(kPeer);
    bytes = peer < 0 ? 0 : call.bytes(kCount, kType);
    call.add({PartKind::kSend, communicator, peer, call.integer(kTag), bytes});
  }
  if (call.has(kSource))
    call.add({PartKind::kReceive, communicator, call.peer(kSource), call.integer(kReceiveTag)});
  if (call.has(kStatus)) return receive_and_finish(call);
  return call.finish(!call.has(kNewRequest) && may_send_block(call, bytes) ? call.run_blocking()
                                                                           : call.run());
}

// A matched probe is a receive as far as the order of messages goes.
int on_probe(Call& call) {
  const Word communicator = call.handle(kCommunicator);
  const void* status = call.keep_status();
  const bool is_poll = call.has(kFlag);
  call.add({PartKind::kAbout, communicator, call.peer(kSource), call.integer(kReceiveTag)});
  const int result = is_poll ? call.run() : call.run_blocking();
  if (result != kSuccess) return call.finish(result);
  if (is_poll && *call.pointer<int>(kFlag) == 0) return call.finish_empty_poll(result);

  Status found = library.abi.status_at(status);
  found.bytes = kNoBytes;
  call.add_status(call.has(kMessage) ? PartKind::kReceive : PartKind::kAbout, communicator, found);
  if (call.has(kMessage)) call.add({PartKind::kRequest, call.handle_behind(kMessage)});
  return call.finish(result);
}

int on_matched_receive(Call& call) {
  call.add({PartKind::kMatched, call.handle_behind(kMessage)});
  return call.has(kStatus) ? receive_and_finish(call) : call.finish(call.run());
}

int on_one_sided(Call& call) {
  const bool fetches = call.role() == Role::kGet ||
                       (call.has(kOperator) && call.handle(kOperator) == library.abi.predefined.no_operator);
  const int32_t peer = call.peer(kPeer);
  call.add({PartKind::kOneSided, call.handle(kCommunicator), peer, fetches ? -1 : 1,
            peer < 0 ? 0 : call.bytes(kCount, kType)});
  return call.finish(call.run());
}

// The file may end before the buffer is full.
int on_read(Call& call) {
  const Part asked = about(call, call.scope());
  call.add(asked);
  const void* status = call.keep_status();
  const int result = call.run_blocking();
  if (result == kSuccess) {
    call.add({PartKind::kAbout, asked.handle, kNoRank, kAnyTag,
              std::min(asked.bytes(), library.abi.status_at(status).bytes)});
  }
  return call.finish(result);
}

}  // namespace wavelens::mpi
