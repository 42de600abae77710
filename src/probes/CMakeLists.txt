add_library(wavelens_probes STATIC gpu/device_clock.cpp gpu/flusher.cpp gpu/tracer.cpp)
wavelens_guest_code(wavelens_probes)

add_subdirectory(cuda)
