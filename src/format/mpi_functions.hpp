// The MPI functions that are recorded. The probe makes its wrappers from this table, and the recorder takes
// the names from it. A function that has a count also stands for its form with large counts, NAME_c.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "format/parallel_names.hpp"

namespace wavelens::mpi {

// A signature has one of these letters for each parameter, or a dot for one that says nothing to us.
enum class Parameter : char {
  kSendBuffer = 'B',  // only where MPI_IN_PLACE means that the receiving side describes the data
  kCount = 'n',
  kCounts = 'N',
  kType = 't',
  kTypes = 'T',
  kReceiveCount = 'm',
  kReceiveCounts = 'M',
  kReceiveType = 'u',
  kReceiveTypes = 'U',
  kOperator = 'O',  // only where it may be MPI_NO_OP
  kPeer = 'p',      // a destination, a target or a root
  kTag = 'g',
  kSource = 'P',
  kReceiveTag = 'G',

  kCommunicator = 'c',  // or a window
  kFile = 'f',
  kFreed = 'x',  // this and the next five point to handles
  kClosed = 'X',
  kChild = 'C',      // made by all members of the communicator, of some of them
  kDuplicate = 'D',  // likewise, of all of them: a communicator or a window
  kOpened = 'F',     // the same for a file
  kJoined = 'J',     // made by its own members, who need have no communicator in common

  kNewRequest = 'r',
  kRequestCount = 'k',
  kRequests = 'q',
  kMessage = 'e',
  kFlag = 'l',
  kIndex = 'i',
  kDoneCount = 'o',
  kIndexes = 'I',
  kStatus = 's',
  kStatuses = 'S',
};

enum class Role : uint8_t {
  kPlain,
  kInit,
  kFinalize,
  kSession,
  kMessage,  // it sends, receives or does both
  kProbe,
  kMatchedReceive,
  kStart,
  kWait,
  kTest,
  kAsk,  // a test that completes no request
  kCancel,
  kFreeRequest,
  kCollective,
  kPut,
  kGet,
  kRead,
};

// What a rank contributes to a collective: one block of data, or one for each of several ranks.
enum class Share : uint8_t {
  kNothing,
  kOne,
  kOneFromRoot,
  kEach,
  kEachFromRoot,
  kEachLocal,  // of its own group, in an intercommunicator
  kEachNeighbour,
};

struct Function {
  std::string_view name;
  std::string_view signature;
  Role role = Role::kPlain;
  Share share = Share::kNothing;
  format::Flow flow = format::Flow::kLoose;  // provided that no rank's share is empty

  constexpr bool is_persistent() const { return name.ends_with("_init") && role != Role::kSession; }
};

namespace table {

using enum Role;
using enum Share;
using enum format::Flow;

// clang-format off
#define WAVELENS_BOTH_FORMS(Name, name, signature, ...) \
    {"MPI_" #Name, signature, __VA_ARGS__},              \
    {"MPI_I" #name, signature "r", __VA_ARGS__}

#define WAVELENS_SEND(Name, name)                          \
    WAVELENS_BOTH_FORMS(Name, name, ".ntpgc", kMessage),  \
    {"MPI_" #Name "_init", ".ntpgcr", kMessage}

#define WAVELENS_COLLECTIVE(Name, name, signature, share, flow)            \
    WAVELENS_BOTH_FORMS(Name, name, signature, kCollective, share, flow), \
    {"MPI_" #Name "_init", signature ".r", kCollective, share, flow}

#define WAVELENS_FILE_ACCESS(verb, role)                          \
    {"MPI_File_" #verb, "f.nts", role},                           \
    {"MPI_File_" #verb "_at", "f..nts", role},                    \
    {"MPI_File_" #verb "_shared", "f.nts", role},                 \
    {"MPI_File_i" #verb, "f.ntr"},                                \
    {"MPI_File_i" #verb "_at", "f..ntr"},                         \
    {"MPI_File_i" #verb "_shared", "f.ntr"},                      \
    {"MPI_File_" #verb "_all", "f.nts", kCollective, kOne},       \
    {"MPI_File_" #verb "_at_all", "f..nts", kCollective, kOne},   \
    {"MPI_File_" #verb "_ordered", "f.nts", kCollective, kOne},   \
    {"MPI_File_i" #verb "_all", "f.ntr", kCollective, kOne},      \
    {"MPI_File_i" #verb "_at_all", "f..ntr", kCollective, kOne},  \
    {"MPI_File_" #verb "_all_begin", "f.nt"},                     \
    {"MPI_File_" #verb "_at_all_begin", "f..nt"},                 \
    {"MPI_File_" #verb "_ordered_begin", "f.nt"},                 \
    {"MPI_File_" #verb "_all_end", "f.s"},                        \
    {"MPI_File_" #verb "_at_all_end", "f.s"},                     \
    {"MPI_File_" #verb "_ordered_end", "f.s"}

inline constexpr Function kFunctions[] = {
    {"MPI_Init", "..", kInit},
    {"MPI_Init_thread", "....", kInit},
    {"MPI_Session_init", "...", kSession},
    {"MPI_Finalize", "", kFinalize},
    {"MPI_Abort", "c."},

    WAVELENS_SEND(Send, send),
    WAVELENS_SEND(Bsend, bsend),
    WAVELENS_SEND(Rsend, rsend),
    WAVELENS_SEND(Ssend, ssend),
    {"MPI_Recv", ".muPGcs", kMessage},
    {"MPI_Irecv", ".muPGcr", kMessage},
    {"MPI_Recv_init", ".muPGcr", kMessage},
    {"MPI_Sendrecv", ".ntpg.muPGcs", kMessage},
    {"MPI_Isendrecv", ".ntpg.muPGcr", kMessage},
    {"MPI_Sendrecv_replace", ".ntpgPGcs", kMessage},
    {"MPI_Isendrecv_replace", ".ntpgPGcr", kMessage},
    {"MPI_Probe", "PGcs", kProbe},
    {"MPI_Iprobe", "PGcls", kProbe},
    {"MPI_Mprobe", "PGces", kProbe},
    {"MPI_Improbe", "PGcles", kProbe},
    {"MPI_Mrecv", ".mues", kMatchedReceive},
    {"MPI_Imrecv", ".muer", kMatchedReceive},
    {"MPI_Buffer_detach", ".."},
    {"MPI_Psend_init", "....pgc.r"},
    {"MPI_Precv_init", "....pgc.r"},

    {"MPI_Start", "q", kStart},
    {"MPI_Startall", "kq", kStart},
    {"MPI_Wait", "qs", kWait},
    {"MPI_Waitall", "kqS", kWait},
    {"MPI_Waitany", "kqis", kWait},
    {"MPI_Waitsome", "kqoIS", kWait},
    {"MPI_Test", "qls", kTest},
    {"MPI_Testall", "kqlS", kTest},
    {"MPI_Testany", "kqils", kTest},
    {"MPI_Testsome", "kqoIS", kTest},
    {"MPI_Request_get_status", ".ls", kAsk},
    {"MPI_Cancel", "q", kCancel},
    {"MPI_Request_free", "q", kFreeRequest},
    {"MPI_Grequest_start", "....r"},

    WAVELENS_COLLECTIVE(Barrier, barrier, "c", kNothing, kAll),
    WAVELENS_COLLECTIVE(Bcast, bcast, ".ntpc", kOneFromRoot, kFromRoot),
    WAVELENS_COLLECTIVE(Reduce, reduce, "..nt.pc", kOne, kToRoot),
    WAVELENS_COLLECTIVE(Allreduce, allreduce, "..nt.c", kOne, kAll),
    WAVELENS_COLLECTIVE(Scan, scan, "..nt.c", kOne, kLoose),
    WAVELENS_COLLECTIVE(Exscan, exscan, "..nt.c", kOne, kLoose),
    WAVELENS_COLLECTIVE(Reduce_scatter, reduce_scatter, "..Nt.c", kEachLocal, kLoose),
    WAVELENS_COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, "..nt.c", kEachLocal, kAll),
    WAVELENS_COLLECTIVE(Gather, gather, "Bnt.mupc", kOne, kToRoot),
    WAVELENS_COLLECTIVE(Gatherv, gatherv, "Bnt.M.upc", kOne, kLoose),
    WAVELENS_COLLECTIVE(Scatter, scatter, ".nt.mupc", kEachFromRoot, kFromRoot),
    WAVELENS_COLLECTIVE(Scatterv, scatterv, ".N.t.mupc", kEachFromRoot, kLoose),
    WAVELENS_COLLECTIVE(Allgather, allgather, "Bnt.muc", kOne, kAll),
    WAVELENS_COLLECTIVE(Allgatherv, allgatherv, "Bnt.M.uc", kOne, kAll),
    WAVELENS_COLLECTIVE(Alltoall, alltoall, "Bnt.muc", kEach, kAll),
    WAVELENS_COLLECTIVE(Alltoallv, alltoallv, "BN.t.M.uc", kEach, kLoose),
    WAVELENS_COLLECTIVE(Alltoallw, alltoallw, "BN.T.M.Uc", kEach, kLoose),
    WAVELENS_COLLECTIVE(Neighbor_allgather, neighbor_allgather, ".nt.muc", kOne, kLoose),
    WAVELENS_COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, ".nt.M.uc", kOne, kLoose),
    WAVELENS_COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, ".nt.muc", kEachNeighbour, kLoose),
    WAVELENS_COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, ".N.t.M.uc", kEachNeighbour, kLoose),
    WAVELENS_COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, ".N.T.M.Uc", kEachNeighbour, kLoose),

    {"MPI_Comm_dup", "cD", kCollective},
    {"MPI_Comm_dup_with_info", "c.D", kCollective},
    {"MPI_Comm_idup", "cDr", kCollective},
    {"MPI_Comm_idup_with_info", "c.Dr", kCollective},
    {"MPI_Comm_split", "c..C", kCollective, kNothing, kAll},
    {"MPI_Comm_split_type", "c...C", kCollective},
    {"MPI_Comm_create", "c.C", kCollective},
    {"MPI_Comm_create_group", "c.gJ"},
    {"MPI_Comm_create_from_group", "....J"},
    {"MPI_Cart_create", "c....C", kCollective},
    {"MPI_Cart_sub", "c.C", kCollective},
    {"MPI_Graph_create", "c....C", kCollective},
    {"MPI_Dist_graph_create", "c.......C", kCollective},
    {"MPI_Dist_graph_create_adjacent", "c........C", kCollective},
    {"MPI_Intercomm_create", "c....J", kCollective},
    {"MPI_Intercomm_create_from_groups", ".......J"},
    {"MPI_Intercomm_merge", "c.C", kCollective},
    {"MPI_Comm_accept", "...cJ", kCollective},
    {"MPI_Comm_connect", "...cJ", kCollective},
    {"MPI_Comm_spawn", ".....cJ.", kCollective},
    {"MPI_Comm_spawn_multiple", "......cJ.", kCollective},
    {"MPI_Comm_get_parent", "J"},
    {"MPI_Comm_join", ".J"},
    {"MPI_Comm_free", "x"},
    {"MPI_Comm_disconnect", "x"},

    {"MPI_Win_create", "....cD", kCollective},
    {"MPI_Win_create_c", "....cD", kCollective},
    {"MPI_Win_allocate", "...c.D", kCollective},
    {"MPI_Win_allocate_c", "...c.D", kCollective},
    {"MPI_Win_allocate_shared", "...c.D", kCollective},
    {"MPI_Win_allocate_shared_c", "...c.D", kCollective},
    {"MPI_Win_create_dynamic", ".cD", kCollective},
    {"MPI_Win_free", "x", kCollective},
    {"MPI_Put", ".ntp...c", kPut},
    {"MPI_Rput", ".ntp...cr", kPut},
    {"MPI_Get", ".ntp...c", kGet},
    {"MPI_Rget", ".ntp...cr", kGet},
    {"MPI_Accumulate", ".ntp....c", kPut},
    {"MPI_Raccumulate", ".ntp....cr", kPut},
    {"MPI_Get_accumulate", "......p.ntOc", kPut},
    {"MPI_Rget_accumulate", "......p.ntOcr", kPut},
    {"MPI_Fetch_and_op", "..tp.Oc", kPut},
    {"MPI_Compare_and_swap", "...tp.c", kPut},
    {"MPI_Win_fence", ".c", kCollective},
    {"MPI_Win_post", "..c"},
    {"MPI_Win_start", "..c"},
    {"MPI_Win_complete", "c"},
    {"MPI_Win_wait", "c"},
    {"MPI_Win_test", "cl", kAsk},
    {"MPI_Win_lock", ".p.c"},
    {"MPI_Win_unlock", "pc"},
    {"MPI_Win_lock_all", ".c"},
    {"MPI_Win_unlock_all", "c"},
    {"MPI_Win_flush", "pc"},
    {"MPI_Win_flush_local", "pc"},
    {"MPI_Win_flush_all", "c"},
    {"MPI_Win_flush_local_all", "c"},

    {"MPI_File_open", "c...F", kCollective},
    {"MPI_File_close", "X", kCollective},
    {"MPI_File_delete", ".."},
    {"MPI_File_set_size", "f.", kCollective},
    {"MPI_File_preallocate", "f.", kCollective},
    {"MPI_File_set_view", "f.....", kCollective},
    {"MPI_File_seek_shared", "f..", kCollective},
    {"MPI_File_sync", "f", kCollective},
    WAVELENS_FILE_ACCESS(read, kRead),
    WAVELENS_FILE_ACCESS(write, kPlain),
};
// clang-format on

#undef WAVELENS_BOTH_FORMS
#undef WAVELENS_SEND
#undef WAVELENS_COLLECTIVE
#undef WAVELENS_FILE_ACCESS

}  // namespace table

// Functions are numbered by their rows, and then once more for the forms with large counts.
constexpr size_t kRowCount = std::size(table::kFunctions);
constexpr size_t kFunctionCount = 2 * kRowCount;
constexpr std::string_view kLargeSuffix = "_c";

constexpr bool has_large_counts(size_t number) {
  return number >= kRowCount;
}

constexpr const Function& function_of(size_t number) {
  return table::kFunctions[has_large_counts(number) ? number - kRowCount : number];
}

constexpr bool exists(size_t number) {
  return !has_large_counts(number) ||
         function_of(number).signature.find_first_of("nNmM") != std::string_view::npos;
}

}  // namespace wavelens::mpi
