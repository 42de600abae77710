#pragma once

#include <map>
#include <span>
#include <vector>

#include "record/mpi/communicators.hpp"
#include "record/mpi/span_writer.hpp"

namespace wavelens::record {

// Something that a call has begun, and which it or a request sees through.
struct Operation {
  mpi::PartKind kind = mpi::PartKind::kAbout;
  bool is_persistent = false;
  bool is_active = false;  // it has its number, or its ticket
  SharedCommunicator communicator;
  Envelope envelope;  // as in its part
  int64_t bytes = mpi::kNoBytes;
  int64_t number = 0;
  ReceiveOrder::Ticket ticket;
};

struct OpenCall {
  explicit OpenCall(const CallSpan& its_span) : span(its_span) {}

  CallSpan span;
  Operation main;
  Operation receive;
  bool has_unknown_communicator = false;
  bool is_told_as_open = false;
};

// Follows one process's messages, collectives and requests, and writes each call with what it did. It must
// be given the parts of all threads in the order in which they happened.
class Traffic {
 public:
  Traffic(ProcessBatch& out, MpiSpanWriter& writer) : out_(out), writer_(writer) {}

  void enter(OpenCall& call, std::span<const mpi::Part> parts);
  // The call's span has its end by now.
  void leave(OpenCall& call, std::span<const mpi::Part> parts, bool has_failed);
  // For one that has lasted so long that it may never return.
  void tell_open(const OpenCall& call, uint64_t now);
  // For one that never returned.
  void cut_short(OpenCall& call);
  // At the end of the process.
  void abandon_requests();

 private:
  // By handle and by when the program got it. One thread may be given a handle before another has said that
  // it is done with it, and a library may give the same to all requests that are complete from the start.
  using Requests = std::multimap<std::pair<uint64_t, uint64_t>, Operation>;

  // A blocking probe that has found a message.
  struct Probe {
    uint64_t start = 0;
    int64_t communicator = -1;
    int32_t peer = -1;  // in the world
    int32_t tag = -1;
    bool has_matched = false;  // and so taken that message out of the reach of other receives
  };

  void apply(OpenCall& call, const mpi::Part& part);
  void apply_to_request(const CallSpan& call, const mpi::Part& part);
  void apply_to_communicators(const OpenCall& call, const mpi::Part& part);
  void describe(OpenCall& call, const mpi::Part& part, Operation& operation);
  void keep_request(OpenCall& call, uint64_t handle);
  Requests::iterator find_request(uint64_t handle, const CallSpan& call);

  static void start(Operation& operation, const CallSpan& call);
  void remember_probe(const OpenCall& call);
  uint64_t start_of_probe_for(const CallSpan& call, const Operation& receive, Envelope envelope) const;
  void undo(Operation& operation);
  void complete(const CallSpan& call, Operation& operation, const mpi::Part& status);
  void abandon(Operation& operation);
  void write_released(Communicator& communicator);
  void write(const OpenCall& call);

  ProcessBatch& out_;
  MpiSpanWriter& writer_;
  Communicators communicators_;
  SharedCommunicator finalizing_;  // all of the job, for the one collective of MPI_Finalize
  Requests requests_;
  std::vector<Probe> probes_;  // by thread, if that was its last call
  // Of the record that is being applied.
  std::vector<Deed> deeds_;
  Members local_members_;
  Members remote_members_;
};

}  // namespace wavelens::record
