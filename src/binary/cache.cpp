#include "binary/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "base/clock.hpp"
#include "binary/content_hash.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kMinCachedBytes = 64 << 10;  // less is made as fast as it is checked

std::string trailer(const std::string& key, int fd, uint64_t size) {
  return fmt::format("{:016x}{:016x}", content_hash(key), content_hash(fd, size));
}

Fd open_entry(const std::string& path, const std::string& key, uint64_t size) {
  Fd file = open_regular_file(path);
  if (!file || read_at(file.get(), size, 64) != trailer(key, file.get(), size)) return {};
  futimens(file.get(), nullptr);
  return file;
}

Fd make_entry(const std::string& path, const std::string& key, uint64_t size,
              const std::function<bool(int)>& fill) {
  std::string unfinished = path + ".XXXXXX";
  Fd file(mkostemp(unfinished.data(), O_CLOEXEC));
  if (!file) return {};
  const bool is_filled = fill(file.get());
  const bool is_stored = is_filled && size <= kMaxCacheBytes &&
                         lseek(file.get(), static_cast<off_t>(size), SEEK_SET) >= 0 &&
                         write_all(file.get(), trailer(key, file.get(), size)) == 0 &&
                         rename(unfinished.c_str(), path.c_str()) == 0;
  if (!is_stored) unlink(unfinished.c_str());
  return is_filled ? std::move(file) : Fd();
}

}  // namespace

std::string cache_directory(std::string_view name) {
  const char* cache_home = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  std::string directory;
  if (home != nullptr && home[0] == '/' && is_directory(home))
    directory = fmt::format("{}/.cache/wavelens/{}", home, name);
  if (cache_home != nullptr && cache_home[0] == '/')
    directory = fmt::format("{}/wavelens/{}", cache_home, name);
  return !directory.empty() && make_directories(directory) == 0 ? directory : "";
}

// Also clears away, in their turn, the unfinished entries of processes that were killed.
void make_room(const std::string& directory, uint64_t needed, uint64_t most_bytes) {
  std::vector<std::tuple<int64_t, uint64_t, std::string>> entries;
  uint64_t total = needed;
  for (const std::string& name : list_directory(directory)) {
    std::string path = fmt::format("{}/{}", directory, name);
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    entries.emplace_back(to_ns(status.st_mtim), status.st_size, std::move(path));
    total += status.st_size;
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [last_use, size, path] : entries) {
    if (total <= most_bytes) break;
    if (unlink(path.c_str()) == 0) total -= size;
  }
}

Fd memory_file() {
  return Fd(memfd_create("wavelens", MFD_CLOEXEC));
}

Fd cached_file(const std::string& key, uint64_t size, const std::function<bool(int)>& fill) {
  if (const std::string directory = size < kMinCachedBytes ? "" : cache_directory("debug");
      !directory.empty()) {
    const std::string path = fmt::format("{}/{}", directory, key);
    if (Fd file = open_entry(path, key, size)) return file;
    if (size <= kMaxCacheBytes) make_room(directory, size, kMaxCacheBytes);
    if (Fd file = make_entry(path, key, size, fill)) return file;
  }
  Fd file = memory_file();
  return file && fill(file.get()) ? std::move(file) : Fd();
}

}  // namespace wavelens::binary
