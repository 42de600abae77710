// What the spans of MPI calls are made from. See format/parallel_names.hpp for what they become.
#pragma once

#include <cstdint>

#include "format/mpi_records.hpp"
#include "format/parallel_names.hpp"
#include "record/paths.hpp"

namespace wavelens::record {

// It holds no id of a batch, so it may wait for a later one.
struct CallSpan {
  uint64_t start = 0;
  uint64_t end = 0;
  uint32_t thread = 0;  // of EventOrigins
  KeptPath path = 0;
  uint16_t function = 0;
  bool is_recorded = false;  // it began outside any pause
  bool is_unfinished = false;
};

// In ticks, what came before the call that completes a receive. 0 stands for nothing.
struct Awaiting {
  uint64_t posted = 0;  // by an earlier call
  uint64_t probed = 0;  // the start of a blocking probe that found the message, just before that call
};

// What a call did, or one of several things. A negative number stands for none.
struct Deed {
  enum class Kind : uint8_t {
    kOther,
    kSent,
    kReceived,
    kDelivered,
    kCollective,
    kStarted,
    kCompleted,
    kPut,
    kGet,
    kPolls
  };

  bool is_end() const { return kind >= Kind::kSent && kind <= Kind::kCompleted; }

  Kind kind = Kind::kOther;
  format::Flow flow = format::Flow::kLoose;
  int32_t peer = -1;  // in the world; of a collective, the root
  int32_t tag = -1;
  int32_t communicator_size = 0;
  int64_t communicator = -1;
  int64_t bytes = -1;
  int64_t number = 0;  // of the message or the collective, or how many polls
  Awaiting awaiting;
};

}  // namespace wavelens::record
