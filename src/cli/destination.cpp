#include "cli/destination.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::cli {
namespace {

std::atomic<const char*> file_to_remove = nullptr;

void remove_and_end(int signal) {
  if (const char* path = file_to_remove) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void remove_at_signals(const char* path) {
  file_to_remove = path;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// It follows no links.
void remove_tree(const std::string& path) {
  constexpr int kOpenDirectories = 8;
  nftw(
      path.c_str(), [](const char* entry, const struct stat*, int, FTW*) { return std::remove(entry); },
      kOpenDirectories, FTW_DEPTH | FTW_PHYS);
}

std::string beside(const std::string& path, std::string_view name) {
  return path.substr(0, path.rfind('/') + 1).append(name);
}

// What it points to need not exist.
std::string behind_links(std::string path) {
  constexpr int kMostLinks = 40;
  const std::string given = path;
  for (int i = 0; i < kMostLinks; ++i) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    const std::string next = read_link(path);
    if (next.empty()) return path;
    path = next.starts_with('/') ? next : beside(path, next);
  }
  throw system_error("cannot create " + shell_quoted(given), ELOOP);
}

}  // namespace

Draft::Draft(const std::string& target, Kind kind) : target_(behind_links(target)), kind_(kind) {
  constexpr size_t kLongestName = 200;
  const std::string action = "cannot create " + shell_quoted(target);
  if (target.empty()) throw system_error(action, ENOENT);
  if (kind == Kind::kFile && (is_directory(target_) || target.ends_with('/')))
    throw system_error(action, EISDIR);
  if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) throw system_error(action, errno);

  path_ = beside(target_, fmt::format("{}.partial-{:08x}", base_name(target_).substr(0, kLongestName),
                                      std::random_device()()));
  // It must never be easier to read than the file that it replaces.
  struct stat old {};
  const bool is_replacing = stat(target_.c_str(), &old) == 0;
  const mode_t mode = is_replacing          ? (old.st_mode & 0777) | S_IRUSR | S_IWUSR
                      : kind == Kind::kFile ? 0666
                                            : 0777;
  const bool is_made =
      kind == Kind::kDirectory
          ? mkdir(path_.c_str(), mode) == 0
          : static_cast<bool>(Fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)));
  if (!is_made) throw system_error(action, errno);
  if (kind == Kind::kFile) remove_at_signals(path_.c_str());
}

Draft::~Draft() {
  if (kind_ == Kind::kFile) file_to_remove = nullptr;
  remove_tree(path_);
}

void Draft::publish() {
  const std::string action = "cannot replace " + shell_quoted(target_);
  struct stat old {};
  const bool is_replacing = stat(target_.c_str(), &old) == 0;
  if (is_replacing) chmod(path_.c_str(), old.st_mode & 0777);
  if (kind_ == Kind::kFile || !is_replacing) {
    if (rename(path_.c_str(), target_.c_str()) != 0) throw system_error(action, errno);
    return;
  }
  // No directory with files in it can be renamed over, and network file systems cannot exchange two.
  const std::string aside = path_ + ".old";
  if (rename(target_.c_str(), aside.c_str()) != 0) throw system_error(action, errno);
  if (rename(path_.c_str(), target_.c_str()) != 0) {
    const int error = errno;
    rename(aside.c_str(), target_.c_str());
    throw system_error(action, error);
  }
  remove_tree(aside);
}

void Draft::publish_as(uint32_t mode) {
  if (chmod(path_.c_str(), mode) != 0 || rename(path_.c_str(), target_.c_str()) != 0)
    throw system_error("cannot create " + shell_quoted(target_), errno);
}

bool is_stream(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return false;
  return !S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/");
}

}  // namespace wavelens::cli
