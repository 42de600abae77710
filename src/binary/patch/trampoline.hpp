#pragma once

#include <string_view>

#include "binary/patch/skip_reason.hpp"
#include "format/call_records.hpp"

namespace wavelens::binary {

// Plans the jump into a function whose code begins at `start`. `bytes` reach to the next function, so that a
// short one may borrow its padding. Nothing is known here of what else leads to the bytes that are
// overwritten.
SkipReason make_patch(std::string_view bytes, uint64_t start, ring::Patch& patch);

}  // namespace wavelens::binary
