#include "probes/mpi/library.hpp"

#include <algorithm>

namespace wavelens::mpi {

constinit Library library{};

namespace {

void* find_profiling_name(const runtime::DynamicObject& object, size_t number) {
  char name[64];
  char* end = name;
  for (const std::string_view piece :
       {std::string_view("P"), function_of(number).name, has_large_counts(number) ? kLargeSuffix : ""})
    end = std::copy(piece.begin(), piece.end(), end);
  return object.find({name, end});
}

}  // namespace

// Programs of each family refer to one of these symbols. A library for the standard's own ABI may have them
// too, but takes other handles.
const Abi* abi_of(const runtime::DynamicObject& object) {
  if (std::strstr(object.path, "libmpi_abi") != nullptr) return nullptr;
  if (object.find("ompi_mpi_comm_world") != nullptr) return &kOpenMpi;
  return object.find("MPIR_Dup_fn") != nullptr ? &kMpich : nullptr;
}

bool Library::adopt(const runtime::DynamicObject& candidate) {
  const Abi* its_abi = abi_of(candidate);
  if (its_abi == nullptr) return false;

  const auto find = [&]<class Pointer>(Pointer& function, std::string_view name) {
    function = reinterpret_cast<Pointer>(candidate.find(name));
    return function != nullptr;
  };
  const bool has_all =
      find(initialized, "PMPI_Initialized") && find(finalized, "PMPI_Finalized") &&
      find(query_thread, "PMPI_Query_thread") && find(error_class, "PMPI_Error_class") &&
      find(comm_rank, "PMPI_Comm_rank") && find(comm_size, "PMPI_Comm_size") &&
      find(comm_remote_size, "PMPI_Comm_remote_size") && find(comm_test_inter, "PMPI_Comm_test_inter") &&
      find(group_size, "PMPI_Group_size") && find(topo_test, "PMPI_Topo_test") &&
      find(cartdim_get, "PMPI_Cartdim_get") && find(graph_neighbors_count, "PMPI_Graph_neighbors_count") &&
      find(dist_graph_neighbors_count, "PMPI_Dist_graph_neighbors_count") &&
      find(type_size_x, "PMPI_Type_size_x") && find(comm_group, "PMPI_Comm_group") &&
      find(comm_remote_group, "PMPI_Comm_remote_group") &&
      find(group_translate_ranks, "PMPI_Group_translate_ranks") && find(group_free, "PMPI_Group_free");
  if (!has_all) return false;

  object = candidate;
  abi = *its_abi;
  for (size_t number = 0; number < kFunctionCount; ++number)
    functions[number] = exists(number) ? find_profiling_name(object, number) : nullptr;
  return true;
}

// The symbols of these objects would not do: a program may have copies of its own, which the library uses.
void Library::find_predefined() {
  if (abi.is_mpich) return;
  const auto convert = [&](std::string_view function, Word number) {
    const auto from_fortran = reinterpret_cast<Word (*)(Word)>(object.find(function));
    return from_fortran == nullptr ? 0 : from_fortran(number);
  };
  const Predefined& numbers = kOpenMpi.predefined;
  abi.predefined = {
      convert("PMPI_Comm_f2c", numbers.world),           convert("PMPI_Comm_f2c", numbers.self),
      convert("PMPI_Comm_f2c", numbers.no_communicator), convert("PMPI_Type_f2c", numbers.no_type),
      convert("PMPI_Request_f2c", numbers.no_request),   convert("PMPI_Op_f2c", numbers.no_operator)};
}

bool Library::is_initialised() const {
  int has_begun = 0;
  int has_ended = 0;
  initialized(&has_begun);
  finalized(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

int64_t Library::size_of(Word type) const {
  if (abi.is_mpich) {
    if (const int64_t size = mpich_basic_size(type)) return size;
    if (!is_mpich_object(type, abi.predefined.no_type)) return 0;
  } else if (type == 0 || type == abi.predefined.no_type) {
    return 0;
  }
  int64_t size = 0;
  type_size_x(type, &size);
  return std::max<int64_t>(size, 0);
}

}  // namespace wavelens::mpi
