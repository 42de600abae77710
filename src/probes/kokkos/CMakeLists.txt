# Kokkos finds a tool's functions by name, so this needs none of its headers.
wavelens_guest_library(wavelens_kokkos probe.cpp)
target_link_libraries(wavelens_kokkos PRIVATE wavelens_probes)
