#include "import/import_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <tuple>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "binary/cache.hpp"
#include "binary/content_hash.hpp"
#include "format/directory.hpp"

namespace wavelens::importers {
namespace {

constexpr const char* kSealName = "/seal";
constexpr const char* kRemedy = "Set XDG_CACHE_HOME to a directory that you can write to.";

bool is_private_directory(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & 077) == 0;
}

std::string cache_root() {
  std::string usual = binary::cache_directory("imports");
  if (!usual.empty() && access(usual.c_str(), W_OK | X_OK) == 0) return usual;
  const char* temporary = std::getenv("TMPDIR");
  for (const char* place : {temporary == nullptr ? "" : temporary, "/var/tmp", "/tmp"}) {
    std::string root = fmt::format("{}/wavelens-imports-{}", place, geteuid());
    if (place[0] != '\0' && (mkdir(root.c_str(), 0700) == 0 || is_private_directory(root))) return root;
  }
  throw Error("there is no directory in which to store the imported files", kRemedy);
}

std::string version_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return fmt::format("{} {} {} {} {}\n", path, status.st_ino, status.st_size, to_ns(status.st_mtim),
                     to_ns(status.st_ctim));
}

std::string seal_of(const std::string& entry) {
  std::string seal;
  for (const std::string& path : format::stream_paths(entry)) {
    const Fd file = open_regular_file(path);
    seal += fmt::format("{} {:016x}\n", base_name(path),
                        file ? binary::content_hash(file.get(), file_size(file.get())) : 0);
  }
  return seal;
}

bool is_intact(const std::string& entry) {
  const std::optional<std::string> seal = read_file(entry + kSealName);
  return seal && !seal->empty() && *seal == seal_of(entry);
}

// A process holds a shared lock on the entries that it makes or reads, until it ends.
void hold(const std::string& entry) {
  flock(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_SH);
}

// Where the file system has no locks, only what has lain unused for a day counts as free.
bool is_in_use(const std::string& entry) {
  const Fd directory(open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (flock(directory.get(), LOCK_EX | LOCK_NB) == 0) return false;
  struct stat status {};
  return errno == EWOULDBLOCK ||
         (fstat(directory.get(), &status) == 0 && time(nullptr) - status.st_mtime < 86'400);
}

void remove_entry(const std::string& entry) {
  for (const std::string& name : list_directory(entry)) unlink(fmt::format("{}/{}", entry, name).c_str());
  rmdir(entry.c_str());
}

uint64_t bytes_in(const std::string& entry) {
  uint64_t bytes = 0;
  for (const std::string& name : list_directory(entry)) {
    struct stat status {};
    if (lstat(fmt::format("{}/{}", entry, name).c_str(), &status) == 0) bytes += status.st_blocks * 512;
  }
  return bytes;
}

// Older imports of the same files go first, with what killed processes left of them.
void make_room(const std::string& root, std::string_view same_files) {
  std::vector<std::tuple<int64_t, uint64_t, std::string>> entries;
  uint64_t total = 0;
  for (const std::string& name : list_directory(root)) {
    std::string entry = fmt::format("{}/{}", root, name);
    struct stat status {};
    if (lstat(entry.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) continue;
    const uint64_t bytes = bytes_in(entry);
    entries.emplace_back(name.starts_with(same_files) && bytes != 0 ? 0 : to_ns(status.st_mtim), bytes,
                         std::move(entry));
    total += bytes;
  }
  std::sort(entries.begin(), entries.end());
  constexpr size_t kMostEntries = 256;
  size_t count = entries.size();
  for (const auto& [last_use, bytes, entry] : entries) {
    if (last_use != 0 && total <= kMaxImportCacheBytes && count <= kMostEntries) break;
    if (is_in_use(entry)) continue;
    remove_entry(entry);
    total -= bytes;
    --count;
  }
}

// Returns where it is: another process may have been quicker, or hold a damaged one of that name.
std::string make_entry(const std::string& entry, const std::function<void(const std::string&)>& fill) {
  std::string draft = entry + ".XXXXXX";
  if (mkdtemp(draft.data()) == nullptr)
    throw Error(
        system_error("cannot store the imported files in " + std::string(directory_name(entry)), errno)
            .what(),
        kRemedy);
  hold(draft);
  try {
    fill(draft);
  } catch (...) {
    remove_entry(draft);
    throw;
  }
  const Fd seal(open((draft + kSealName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const bool is_published =
      write_all(seal.get(), seal_of(draft)) == 0 && rename(draft.c_str(), entry.c_str()) == 0;
  return is_published ? entry : draft;
}

}  // namespace

std::string cached_import(const std::vector<std::string>& files, std::string_view words,
                          const std::function<void(const std::string& directory)>& fill) {
  std::string places;
  std::string versions = version_of("/proc/self/exe").append(words);
  for (const std::string& file : files) {
    char resolved[PATH_MAX];
    places.append(realpath(file.c_str(), resolved) == nullptr ? file : resolved) += '\n';
    versions += version_of(file) + version_of(file + "-wal");  // which holds an SQLite file's latest changes
  }
  const std::string root = cache_root();
  const std::string same_files = fmt::format("{:016x}", binary::content_hash(places));
  std::string entry = fmt::format("{}/{}-{:016x}", root, same_files, binary::content_hash(versions));
  if (is_intact(entry)) {
    hold(entry);
    utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
    if (is_directory(entry)) return entry;
  }
  make_room(root, same_files);
  return make_entry(entry, fill);
}

}  // namespace wavelens::importers
