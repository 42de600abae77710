#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace wavelens::importers {

// Beyond this, the imports that were used longest ago are removed.
constexpr uint64_t kMaxImportCacheBytes = uint64_t{4} << 30;

// A directory that `fill` filled, now or earlier, from these files as they are and by this build. It appears
// whole or not at all, and is checked at each use. `words` is whatever else its content depends on.
std::string cached_import(const std::vector<std::string>& files, std::string_view words,
                          const std::function<void(const std::string& directory)>& fill);

}  // namespace wavelens::importers
