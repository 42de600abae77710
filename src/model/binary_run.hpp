// A binary that never ran, so that its code can be looked at all the same.
#pragma once

#include <functional>

#include "model/recording.hpp"

namespace wavelens::model {

// An executable, a shared library or a GPU's code object.
bool is_binary(const std::string& path);

// A run with no costs, which has the whole of the function that `choose` picks among the binary's. Throws
// Error.
Run open_binary(const std::string& path,
                const std::function<std::string(const std::vector<std::string>&)>& choose,
                const SourceSearch& search);

}  // namespace wavelens::model
