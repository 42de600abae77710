file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
wavelens_guest_library(wavelens_runtime ${sources} ../base/program_kind.cpp)
target_link_libraries(wavelens_runtime PRIVATE wavelens_python)
target_include_directories(wavelens_runtime PRIVATE "${PROJECT_SOURCE_DIR}/include")
# Starting before all other libraries lets their constructors be sampled.
target_link_options(wavelens_runtime PRIVATE LINKER:-z,initfirst)
set_source_files_properties(string_functions.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
