add_executable(sample_cost sample_cost.cpp)
target_include_directories(sample_cost PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(sample_cost PRIVATE ${CMAKE_DL_LIBS})
# Every level must keep a frame of its own.
target_compile_options(sample_cost PRIVATE -O2 -fno-optimize-sibling-calls)
set_target_properties(sample_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(program heap_cost region_cost)
  add_executable(${program} ${program}.cpp)
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(${program} PRIVATE pthread)
  target_compile_options(${program} PRIVATE -O2 -fno-optimize-sibling-calls)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(sample_cost ${program})  # so that one target builds all that the benchmarks run
endforeach()

add_executable(traced_calls traced_calls.c)
target_compile_options(traced_calls PRIVATE -O2)
set_target_properties(traced_calls PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(sample_cost traced_calls)

foreach(program make_recording vary_ranks)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE wavelens_format)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(sample_cost ${program})
endforeach()
