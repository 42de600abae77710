// Files that are costly to make, kept under $XDG_CACHE_HOME/wavelens or ~/.cache/wavelens. An entry appears
// whole or not at all and is checked at each use, so neither other processes nor damage can change a result.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/file.hpp"

namespace wavelens::binary {

// Beyond this, the entries that were used longest ago are removed.
constexpr uint64_t kMaxCacheBytes = uint64_t{2} << 30;

// A file that starts with the `size` bytes that `fill` writes: from the cache, or made now and stored if it
// can be. Empty if `fill` fails. `key` is a file name that tells this content from any other.
Fd cached_file(const std::string& key, uint64_t size, const std::function<bool(int fd)>& fill);

// The folder of that name in the cache. Empty if there is none and it cannot be made.
std::string cache_directory(std::string_view name);

// Removes the folder's files, from the one that was used longest ago, until `needed` more bytes would fit.
void make_room(const std::string& directory, uint64_t needed, uint64_t most_bytes);

// A file that has no name and needs no disk.
Fd memory_file();

}  // namespace wavelens::binary
