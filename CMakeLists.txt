cmake_minimum_required(VERSION 3.22)
project(wavelens VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(WAVELENS_TESTS "Build the tests and benchmarks" OFF)
option(WAVELENS_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Conventions)
include(Dependencies)

# In the order of docs/architecture.md: a folder may use only those before it.
foreach(folder base format unwind runtime probes binary record model analysis export cli)
  if(EXISTS "${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt")
    add_subdirectory(src/${folder})
  endif()
endforeach()

if(WAVELENS_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()

wavelens_print_features()
