if(NOT WAVELENS_ROCM)
  return()
endif()

set(sources agents.cpp call_shapes.cpp calls.cpp hsa_owner.cpp markers.cpp memory.cpp probe.cpp sdk.cpp work.cpp)
wavelens_use_header(ROCM ${sources})
wavelens_guest_library(wavelens_rocm ${sources})
target_link_libraries(wavelens_rocm PRIVATE wavelens_probes)

wavelens_guest_library(wavelens_rocm_loader loader.cpp)
target_link_libraries(wavelens_rocm_loader PRIVATE wavelens_probes)
