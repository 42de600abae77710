#pragma once

#include <string>
#include <string_view>

#include "record/gpu/detail_options.hpp"

namespace wavelens::record {

// From a list of names, or the path of an input file of rocprof's. Throws UsageError. `option` is for
// messages.
CounterRequest counter_request_from(const std::string& list_or_path, std::string_view option);

}  // namespace wavelens::record
