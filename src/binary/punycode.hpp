#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavelens::binary {

// UTF-8 from RFC 3492's encoding as Rust uses it, with "_" as the delimiter. Empty if it is malformed.
std::optional<std::string> decode_punycode(std::string_view text);

}  // namespace wavelens::binary
