option(WAVELENS_MPI "Build the MPI probe" ON)
if(NOT WAVELENS_MPI)
  wavelens_feature(MPI off "turned off by -DWAVELENS_MPI=OFF")
  return()
endif()

# It needs no header of MPI's: abi.hpp has what it must know.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
wavelens_guest_library(wavelens_mpi ${sources})
target_link_libraries(wavelens_mpi PRIVATE wavelens_probes)
wavelens_feature(MPI on "OpenMPI and the MPICH family")
