# The code that `wavelens instrument` adds to a file. It is never loaded as a library: its .text is copied.
file(GLOB sources CONFIGURE_DEPENDS stub/*.cpp)
add_library(wavelens_stub MODULE ${sources} ../../runtime/string_functions.cpp)
wavelens_guest_code(wavelens_stub)
set_source_files_properties(../../runtime/string_functions.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
set_target_properties(wavelens_stub PROPERTIES
  LINKER_LANGUAGE C LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/stub/stub.ld")
# Optimised in any build, so that it ends by a jump to the initialiser that it displaced.
target_compile_options(wavelens_stub PRIVATE -O2 -fcf-protection=branch)
target_link_options(wavelens_stub PRIVATE -nostdlib -fno-sanitize=all
  LINKER:-z,defs,--gc-sections "LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/stub/stub.ld")
add_dependencies(product wavelens_stub)
install(TARGETS wavelens_stub DESTINATION ${WAVELENS_PRIVATE_LIBDIR})

# What an instrumented library loads. The loader brings the others with it, so that they find one another as
# they do when preloaded.
wavelens_guest_library(wavelens_late late.cpp ../gpu/loaded_code.cpp)
foreach(name trace runtime)
  add_dependencies(wavelens_late wavelens_${name})
  target_link_libraries(wavelens_late PRIVATE -Wl,--no-as-needed -l:libwavelens_${name}.so -Wl,--as-needed)
endforeach()
target_link_directories(wavelens_late PRIVATE "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_link_options(wavelens_late PRIVATE LINKER:--disable-new-dtags)
set_target_properties(wavelens_late PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
