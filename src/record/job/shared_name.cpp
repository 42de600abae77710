#include "record/job/shared_name.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/file.hpp"
#include "format/elf_image.hpp"
#include "record/job/role.hpp"
#include "record/job/shared_files.hpp"
#include "record/output_name.hpp"

namespace wavelens::record {

SharedName::SharedName(const RecordOptions& options, const std::string& program, const std::string& launch) {
  const auto expand = [&](const std::string& time) {
    return expand_output_name(options.output, leading_pid(options), time);
  };
  const bool is_alone = expected_recorders(options) == 1;
  if (options.output.empty()) {
    note_ = default_stem(program);
    if (!is_alone) agree(".", launch, note_);
    name_ = note_ + ".wl";
  } else if (has_field(options.output, 't') && !is_alone) {
    const std::string timeless = expand(std::string(1, '\0'));
    agree(std::string(directory_name(timeless.substr(0, timeless.find('\0')) + "x")), launch + timeless,
          time_stamp());
    name_ = expand(note_);
  } else {
    name_ = expand(time_stamp());
  }
  while (name_.size() > 1 && name_.ends_with('/')) name_.pop_back();
}

void SharedName::agree(const std::string& directory, const std::string& key, const std::string& proposal) {
  if (const int error = make_directories(directory)) throw system_error("cannot create " + directory, error);
  note_path_ = fmt::format("{}/.wavelens-{:016x}", directory, format::hash_bytes(key.data(), key.size()));
  std::optional<std::string> note = read_file(note_path_);
  if (!note || note->empty()) note = agree_on(note_path_, proposal);
  if (!note) {
    const Error error = system_error("cannot create a recording in " + directory, errno);
    throw Error(error.what(), "Record to another place with -o.");
  }
  note_ = base_name(*note);
}

void SharedName::remove_note() const {
  if (!note_path_.empty()) unlink(note_path_.c_str());
}

void SharedName::restore_note() const {
  if (!note_path_.empty()) agree_on(note_path_, note_);
}

}  // namespace wavelens::record
