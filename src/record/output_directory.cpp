#include "record/output_directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.hpp"
#include "base/file.hpp"
#include "format/directory.hpp"
#include "record/job/liveness.hpp"
#include "record/job/shared_files.hpp"
#include "record/output_name.hpp"

namespace wavelens::record {
namespace {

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

std::string code_directory(const std::string& recording) {
  return std::string(directory_name(format::code_object_path(recording, "any")));
}

void add_matching(std::vector<std::string>& files, const std::string& directory, const char* pattern) {
  for (const std::string& name : list_directory(directory)) {
    if (fnmatch(pattern, name.c_str(), 0) == 0) files.push_back(fmt::format("{}/{}", directory, name));
  }
}

// Only what wavelens writes. Anything else in the directory is the user's.
std::vector<std::string> own_files(const std::string& path) {
  std::vector<std::string> files = format::stream_paths(path);
  for (std::string& names : format::names_paths(path)) files.push_back(std::move(names));
  add_matching(files, code_directory(path), "x[0-9a-f]???????????????.elf");
  for (std::string& trace : thread_trace_files(path)) files.push_back(std::move(trace));
  return files;
}

std::string aside(const std::string& file) {
  return file + ".replaced";
}

}  // namespace

std::vector<std::string> thread_trace_files(const std::string& recording) {
  std::vector<std::string> files;
  add_matching(files, format::thread_trace_directory(recording), "[0-9]*_shader_engine_*.att");
  add_matching(files, format::thread_trace_directory(recording), "[0-9]*_code_object_id_*.out");
  return files;
}

OutputDirectory::OutputDirectory(std::string path, const std::string& program, bool may_replace)
    : path_(std::move(path)) {
  if (path_.empty()) {
    path_ = create_default(program);
  } else {
    create_named();
  }
  lock();
  if (format::is_recording(path_) || is_directory(format::job_directory(path_))) {
    if (!may_replace) {
      throw Error(path_ + " already holds a recording",
                  "Choose another name with -o, or add --force to replace it.");
    }
    set_old_recording_aside();
  } else if (!is_directory(path_) || !list_directory(path_).empty()) {
    throw Error(path_ + " already exists, and is not a recording",
                "Give -o a new name, or an empty directory.");
  }
}

OutputDirectory::~OutputDirectory() {
  if (is_kept_) return;
  for (const std::string& file : own_files(path_)) unlink(file.c_str());
  put_old_recording_back();
  if (was_created_) rmdir(path_.c_str());
}

void OutputDirectory::keep() {
  is_kept_ = true;
  for (const std::string& file : old_files_) unlink(aside(file).c_str());
  remove_tree(format::job_directory(path_));
  remove_tree(format::merged_directory(path_));
  if (old_files_.empty()) return;
  rmdir(code_directory(path_).c_str());
  rmdir(format::thread_trace_directory(path_).c_str());
}

void OutputDirectory::create_named() {
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  if (const int error = make_directories(std::string(directory_name(path_)))) {
    throw system_error("cannot create " + path_, error);
  }
  was_created_ = mkdir(path_.c_str(), 0777) == 0;
  if (!was_created_ && errno != EEXIST) throw system_error("cannot create " + path_, errno);
}

// The recorders of a job take no lock, and a file system may have none.
void OutputDirectory::lock() {
  lock_ = Fd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const bool is_locked = flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_locked && !(format::is_recording(path_) && is_being_recorded(path_))) return;
  throw Error("another wavelens is recording into " + path_,
              "Wait for it to end, or choose another name with -o.");
}

void OutputDirectory::set_old_recording_aside() {
  for (const std::string& file : own_files(path_)) {
    if (rename(file.c_str(), aside(file).c_str()) != 0) {
      const int error = errno;
      put_old_recording_back();
      throw system_error("cannot replace " + path_, error);
    }
    old_files_.push_back(file);
  }
}

void OutputDirectory::put_old_recording_back() {
  for (const std::string& file : old_files_) rename(aside(file).c_str(), file.c_str());
}

}  // namespace wavelens::record
