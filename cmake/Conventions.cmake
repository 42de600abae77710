# Compiler settings, the layout of the build tree, and the helpers that every folder uses.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The build tree has the installed layout, so the command finds its libraries the same way in both.
set(WAVELENS_PRIVATE_LIBDIR lib/wavelens)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${WAVELENS_PRIVATE_LIBDIR}")

find_program(WAVELENS_CCACHE ccache)
if(WAVELENS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${WAVELENS_CCACHE}")
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(WAVELENS_WERROR)
  add_compile_options(-Werror)
endif()

# Makes the static library wavelens_<name> from every source under the current folder.
function(wavelens_library name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(wavelens_${name} STATIC ${sources})
  target_include_directories(wavelens_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(wavelens_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Adds a row to the table that ends the configuration.
function(wavelens_feature name state detail)
  string(SUBSTRING "${name}                    " 0 16 padded_name)
  string(SUBSTRING "${state}     " 0 5 padded_state)
  set_property(GLOBAL APPEND_STRING PROPERTY WAVELENS_FEATURES "\n  ${padded_name}${padded_state}${detail}")
endfunction()

function(wavelens_print_features)
  get_property(rows GLOBAL PROPERTY WAVELENS_FEATURES)
  message(STATUS "wavelens ${PROJECT_VERSION}${rows}")
endfunction()
