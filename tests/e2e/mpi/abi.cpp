// Holds the probe's facts to a real library and its header, and prints the table's signatures.
#include "probes/mpi/abi.hpp"

#include "format/mpi_functions.hpp"
#include "steps.h"

using namespace wavelens::mpi;

template <class Handle>
Word word(Handle handle) {
  return (Word)handle;
}

static void check_handles(const Abi& abi) {
  const Predefined& known = abi.predefined;
#ifdef OPEN_MPI
  CHECK(MPI_Comm_f2c(known.world) == WORLD && MPI_Comm_f2c(known.self) == MPI_COMM_SELF);
  CHECK(MPI_Comm_f2c(known.no_communicator) == MPI_COMM_NULL &&
        MPI_Type_f2c(known.no_type) == MPI_DATATYPE_NULL);
  CHECK(MPI_Request_f2c(known.no_request) == MPI_REQUEST_NULL && MPI_Op_f2c(known.no_operator) == MPI_NO_OP);
#else
  CHECK(known.world == WORLD && known.self == MPI_COMM_SELF && known.no_communicator == MPI_COMM_NULL);
  CHECK(known.no_type == MPI_DATATYPE_NULL && known.no_request == MPI_REQUEST_NULL &&
        known.no_operator == MPI_NO_OP);
  CHECK(mpich_basic_size(MPI_DOUBLE) == 8 && mpich_basic_size(abi.handle(MPI_DOUBLE_INT)) == 0);
  CHECK(is_mpich_object(abi.handle(MPI_DOUBLE_INT), known.no_type) && is_mpich_object(WORLD, MPI_COMM_NULL));
  CHECK(!is_mpich_object(MPI_COMM_NULL, MPI_COMM_NULL) && !is_mpich_object(MPI_INT, MPI_COMM_NULL));
#endif
  for (const size_t bytes : {sizeof(MPI_Comm), sizeof(MPI_Datatype), sizeof(MPI_Request), sizeof(MPI_Message),
                             sizeof(MPI_Win), sizeof(MPI_Group), sizeof(MPI_Op)})
    CHECK(bytes == abi.handle_bytes);
  CHECK(sizeof(MPI_File) == sizeof(Word) && sizeof(MPI_Count) == sizeof(int64_t));
}

static void check_statuses(const Abi& abi) {
  constexpr int64_t kBytes = 0x5'8765'4321;
  MPI_Status statuses[2] = {};
  statuses[1].MPI_SOURCE = 3;
  statuses[1].MPI_TAG = 4;
  MPI_Status_set_elements_x(statuses + 1, MPI_BYTE, kBytes);
  MPI_Status_set_cancelled(statuses + 1, 1);
  const Status status = abi.status_at(statuses, 1);
  CHECK(status.source == 3 && status.tag == 4 && status.bytes == kBytes && status.is_cancelled);
  CHECK(!abi.status_at(statuses).is_cancelled);
  CHECK(abi.status_bytes == sizeof(MPI_Status));
  static_assert(sizeof(MPI_Status) <= kMostStatusBytes);
  CHECK(abi.ignored_status == word(MPI_STATUS_IGNORE));
  CHECK(abi.ignored_status == word(MPI_STATUSES_IGNORE));
}

int main() {
  begin(MPI_THREAD_SINGLE);
  const Abi& abi = sizeof(MPI_Comm) == sizeof(int) ? kMpich : kOpenMpi;
  check_handles(abi);
  check_statuses(abi);
  CHECK(abi.in_place == word(MPI_IN_PLACE) && abi.any_source == MPI_ANY_SOURCE && abi.root == MPI_ROOT);
  CHECK(abi.cartesian == MPI_CART && kDistributedGraph == MPI_DIST_GRAPH &&
        abi.truncated == MPI_ERR_TRUNCATE);
  CHECK(kSuccess == MPI_SUCCESS && kUndefined == MPI_UNDEFINED && MPI_ANY_TAG == -1 && MPI_PROC_NULL < 0);
  CHECK(kFunneled == MPI_THREAD_FUNNELED);
  for (size_t number = 0; number < kFunctionCount; ++number) {
    const Function& function = function_of(number);
    if (exists(number))
      printf("%s%s:%s\n", function.name.data(), has_large_counts(number) ? "_c" : "",
             function.signature.data());
  }
  MPI_Finalize();
}
