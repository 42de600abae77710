#pragma once

#include <string_view>

namespace wavelens::runtime {

// Loads a probe by its file name, and returns one of its functions. Null if either is missing. It keeps
// errno, and leaves no error for dlerror.
void* find_in_probe(std::string_view file, const char* function);
// The same, but null if GPUs are not being recorded.
void* find_in_gpu_probe(std::string_view file, const char* function);

std::string_view file_name_of(const char* path);

}  // namespace wavelens::runtime
