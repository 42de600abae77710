file(GLOB shared_by_vendors CONFIGURE_DEPENDS gpu/*.cpp)
add_library(wavelens_probes STATIC ${shared_by_vendors})
wavelens_guest_code(wavelens_probes)
target_include_directories(wavelens_probes PUBLIC "${PROJECT_SOURCE_DIR}/include")

add_subdirectory(cuda)
add_subdirectory(nvtx)

# The probes that stand in front of libc. Each is preloaded only when its flag is given.
set_source_files_properties(../runtime/string_functions.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
foreach(probe heap io locks)
  file(GLOB sources CONFIGURE_DEPENDS ${probe}/*.cpp)
  wavelens_guest_library(wavelens_${probe} ${sources} preload/next_function.cpp ../runtime/string_functions.cpp)
  # A sanitizer behind a hook finds the program's frames by their pointers.
  target_compile_options(wavelens_${probe} PRIVATE -fno-omit-frame-pointer)
endforeach()
target_link_options(wavelens_locks PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/locks/versions.map)
