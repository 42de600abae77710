#pragma once

#include <string_view>

namespace wavelens::runtime {

// Loads a GPU probe by its file name, and returns one of its functions. Null if either is missing, or GPUs
// are not being recorded. It keeps errno, and leaves no error for dlerror.
void* find_in_probe(std::string_view file, const char* function);

std::string_view file_name_of(const char* path);

}  // namespace wavelens::runtime
