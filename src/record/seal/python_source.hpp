#pragma once

#include <string>

#include "format/vocabulary.hpp"

namespace wavelens::record {

// The id of a Python file's module, which changes when the file does. `fd` is -1 where there is no file.
std::string python_module_id(const std::string& path, int fd);

// Empty unless the file is still the one that was recorded, and of a reasonable size. Where `fd` is -1 it
// goes by the path.
std::string python_source(const format::Module& module, int fd);

}  // namespace wavelens::record
