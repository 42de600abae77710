#include "record/job/shared_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/clock.hpp"
#include "base/file.hpp"

namespace wavelens::record {
namespace {

constexpr std::string_view kDraftSuffix = ".draft";

int create_with(const std::string& path, const std::string& content) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return errno;
  const int error = write_all(file.get(), content);
  if (error != 0) unlink(path.c_str());
  return error;
}

std::string draft_of(const std::string& path) {
  return fmt::format("{}.{}{}", path, random_word(), kDraftSuffix);
}

// The server has said that it exists, but this machine may still remember that it did not.
std::optional<std::string> read_when_visible(const std::string& path) {
  const int64_t deadline_ns = monotonic_ns() + 2 * kSecond;
  while (true) {
    std::optional<std::string> content = read_file(path);
    if ((content && !content->empty()) || monotonic_ns() >= deadline_ns) return content;
    usleep(10'000);
  }
}

}  // namespace

int create_once(const std::string& path) {
  return create_with(path, "");
}

std::optional<std::string> agree_on(const std::string& path, const std::string& content) {
  const std::string draft = draft_of(path);
  int error = create_with(draft, content);
  if (error == 0) {
    error = link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
    unlink(draft.c_str());
    // Some file systems have no hard links. There, readers wait while the file is empty.
    if (error != 0 && error != EEXIST) error = create_with(path, content);
  }
  if (error == 0) return content;
  if (error == EEXIST) return read_when_visible(path);
  errno = error;
  return std::nullopt;
}

bool publish(const std::string& path, const std::string& content) {
  const std::string draft = draft_of(path);
  return create_with(draft, content) == 0 && rename(draft.c_str(), path.c_str()) == 0;
}

bool is_draft(const std::string& name) {
  return name.ends_with(kDraftSuffix);
}

void remove_tree(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT || !read_link(path).empty()) return;
  for (const std::string& name : list_directory(path)) remove_tree(fmt::format("{}/{}", path, name));
  rmdir(path.c_str());
}

// Pids and host names do not tell containers apart.
std::string random_word() {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) != sizeof number) number = static_cast<uint64_t>(monotonic_ns());
  return fmt::format("{:016x}", number);
}

}  // namespace wavelens::record
