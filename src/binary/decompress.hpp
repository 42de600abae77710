#pragma once

#include <functional>
#include <string_view>

#include "binary/addresses.hpp"

namespace wavelens::binary {

enum class Packing { kNone, kZlib, kZstd, kXz };

// Hands the unpacked content of a part of a file to `sink` in small pieces, until that returns false. Returns
// whether all of it was intact and taken.
bool decompress(int fd, Range part, Packing packing, const std::function<bool(std::string_view)>& sink);

}  // namespace wavelens::binary
