#include "record/output_directory.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <ctime>

#include "base/error.hpp"
#include "base/file.hpp"
#include "format/directory.hpp"

namespace wavelens::record {
namespace {

std::string default_stem(const std::string& program) {
  std::string name(base_name(program).substr(0, 40));
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '-') c = '_';
  }
  const time_t now = time(nullptr);
  tm local{};
  char stamp[32] = {};
  strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  return fmt::format("wavelens-{}-{}", name, stamp);
}

std::string create_default(const std::string& program) {
  const std::string stem = default_stem(program);
  for (int attempt = 1;; ++attempt) {
    std::string path = attempt == 1 ? stem + ".wl" : fmt::format("{}-{}.wl", stem, attempt);
    if (mkdir(path.c_str(), 0777) == 0) return path;
    if (errno == EEXIST) continue;
    const Error error = system_error("cannot create a recording in the current directory", errno);
    throw Error(error.what(), "Record to another place with -o.");
  }
}

void remove_own_files(const std::string& path) {
  for (const std::string& stream : format::stream_paths(path)) unlink(stream.c_str());
  for (const std::string& names : format::names_paths(path)) unlink(names.c_str());
  rmdir(format::names_directory(path).c_str());
}

}  // namespace

std::string create_output_directory(std::string path, const std::string& program, bool may_replace) {
  if (path.empty()) return create_default(program);
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (const int error = make_directories(std::string(directory_name(path)))) {
    throw system_error("cannot create " + path, error);
  }
  if (mkdir(path.c_str(), 0777) == 0) return path;
  if (errno != EEXIST) throw system_error("cannot create " + path, errno);

  if (format::is_recording(path)) {
    if (!may_replace) {
      throw Error(path + " already holds a recording",
                  "Choose another name with -o, or add --force to replace it.");
    }
    remove_own_files(path);
    if (format::is_recording(path)) throw system_error("cannot replace " + path, EACCES);
  } else if (!is_directory(path) || !list_directory(path).empty()) {
    throw Error(path + " already exists, and is not a recording",
                "Give -o a new name, or an empty directory.");
  }
  return path;
}

void remove_recording(const std::string& path) {
  remove_own_files(path);
  rmdir(path.c_str());
}

}  // namespace wavelens::record
