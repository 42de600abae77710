add_executable(sample_cost sample_cost.cpp)
target_include_directories(sample_cost PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(sample_cost PRIVATE ${CMAKE_DL_LIBS})
# Every level must keep a frame of its own.
target_compile_options(sample_cost PRIVATE -O2 -fno-optimize-sibling-calls)
set_target_properties(sample_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
