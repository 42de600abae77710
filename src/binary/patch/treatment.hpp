#pragma once

#include <optional>

#include "binary/patch/skip_reason.hpp"
#include "format/call_records.hpp"

namespace wavelens::binary {

// How one function is to be traced, if it is.
struct Treatment {
  SkipReason skip_reason;
  std::optional<ring::HookedFunction> hooked;  // such a one needs no patch
  ring::Patch patch{};
};

}  // namespace wavelens::binary
