#include "binary/draft_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "binary/cache.hpp"

namespace wavelens::binary {
namespace {

constexpr const char* kCannotMake = "cannot make a file for the index of the recording";

}  // namespace

DraftFile DraftFile::in_memory() {
  Fd file = memory_file();
  if (!file) throw system_error(kCannotMake, errno);
  return {std::move(file), "", ""};
}

DraftFile DraftFile::on_disk(const std::string& directory) {
  const char* temporary = std::getenv("TMPDIR");
  // /tmp comes last, as it is often held in memory.
  const std::string places[] = {directory, temporary == nullptr ? "" : temporary, "/var/tmp", "/tmp"};
  for (const std::string& place : places) {
    if (place.empty()) continue;
    if (Fd file{open(place.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)})
      return {std::move(file), place, ""};
    std::string path = place + "/wavelens-XXXXXX";
    Fd file(mkostemp(path.data(), O_CLOEXEC));
    if (!file) continue;
    if (place != directory && unlink(path.c_str()) == 0) path.clear();
    return {std::move(file), place, path};
  }
  throw Error(system_error(kCannotMake, errno).what(),
              "Set XDG_CACHE_HOME to a directory that you can write to.");
}

DraftFile::~DraftFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void DraftFile::publish(const std::string& name) {
  if (fdatasync(fd()) != 0) return;
  [[maybe_unused]] const int made_again_next_time = publish_unsynced(name);
}

int DraftFile::publish_unsynced(const std::string& name) {
  const std::string target = fmt::format("{}/{}", directory_, name);
  if (!path_.empty()) {
    if (rename(path_.c_str(), target.c_str()) != 0) return errno;
    path_.clear();
    return 0;
  }
  unlink(target.c_str());
  const std::string source = fmt::format("/proc/self/fd/{}", fd());
  // If it exists again, another process has just published the same.
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST
             ? 0
             : errno;
}

}  // namespace wavelens::binary
