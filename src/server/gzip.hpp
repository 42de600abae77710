#pragma once

#include <string>
#include <string_view>

namespace wavelens::server {

// `level` is zlib's, from 1 to 9.
std::string gzip(std::string_view text, int level);

}  // namespace wavelens::server
