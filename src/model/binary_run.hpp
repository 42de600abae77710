// A binary that never ran, so that its code can be looked at all the same.
#pragma once

#include "model/recording.hpp"

namespace wavelens::model {

// An executable, a shared library or a GPU's code object.
bool is_binary(const std::string& path);

struct FunctionChoice {
  std::string wanted;  // words for `choose`, or an address as in "libfoo.so+0x1a40"
  std::string (*choose)(const std::vector<std::string>& names, std::string_view wanted);
};

// A run with no costs, which has the whole of one function. Throws Error.
Run open_binary(const std::string& path, const FunctionChoice& choice, const SourceSearch& search);

}  // namespace wavelens::model
