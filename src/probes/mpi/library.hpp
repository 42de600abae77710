// The program's MPI library, and the questions that the probe asks it. None makes it communicate.
#pragma once

#include "format/mpi_functions.hpp"
#include "probes/mpi/abi.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::mpi {

// Null if it is of neither family.
const Abi* abi_of(const runtime::DynamicObject& object);

struct Library {
  // False if it is of neither family. It calls nothing, since the library's constructors have yet to run.
  bool adopt(const runtime::DynamicObject& candidate);
  // Once MPI is initialised.
  void find_predefined();
  bool is_initialised() const;  // and not finalised

  // A handle that is plainly bad is not asked about, so that the error comes from the program's own call.
  bool is_communicator(Word handle) const {
    return abi.is_mpich ? is_mpich_object(handle, abi.predefined.no_communicator)
                        : handle != 0 && handle != abi.predefined.no_communicator;
  }
  int64_t size_of(Word type) const;
  // Whether a call that returned this did its work. A receive that was cut short has taken its message.
  bool has_worked(int result) const {
    return result == kSuccess || ask(error_class, result) == abi.truncated;
  }

  using Question = int (*)(Word, int*);
  static int ask(Question question, Word handle) {
    int answer = 0;
    question(handle, &answer);
    return answer;
  }

  runtime::DynamicObject object;
  Abi abi;
  void* functions[kFunctionCount];  // by their profiling names; null where it has none

  int (*initialized)(int*);
  int (*finalized)(int*);
  int (*query_thread)(int*);
  Question error_class;
  Question comm_rank;
  Question comm_size;
  Question comm_remote_size;
  Question comm_test_inter;
  Question group_size;
  Question topo_test;
  Question cartdim_get;
  int (*graph_neighbors_count)(Word, int, int*);
  int (*dist_graph_neighbors_count)(Word, int*, int*, int*);
  int (*type_size_x)(Word, int64_t*);
  int (*comm_group)(Word, Word*);
  int (*comm_remote_group)(Word, Word*);
  int (*group_translate_ranks)(Word, int, const int*, Word, int*);
  int (*group_free)(Word*);
};

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] extern constinit Library library;

}  // namespace wavelens::mpi
