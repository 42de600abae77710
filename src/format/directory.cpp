#include "format/directory.hpp"

#include <fmt/core.h>

#include <cctype>

#include "base/file.hpp"

namespace wavelens::format {
namespace {

constexpr std::string_view kStreamSuffix = ".wlstream";
constexpr std::string_view kPartMark = "_part";  // which sorts after a dot
constexpr size_t kPartDigits = 10;
constexpr std::string_view kNamesSuffix = ".wlnames";

std::string file_name_part(std::string_view text) {
  std::string part(text.substr(0, 64));
  for (char& c : part) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.') c = '_';
  }
  return part;
}

std::vector<std::string> paths_ending_in(const std::string& directory, std::string_view suffix) {
  std::vector<std::string> paths;
  for (const std::string& name : list_directory(directory)) {
    if (name.ends_with(suffix)) paths.push_back(fmt::format("{}/{}", directory, name));
  }
  return paths;
}

}  // namespace

std::string recorder_stream_path(const std::string& recording, std::string_view host, uint32_t pid,
                                 std::string_view tag) {
  return fmt::format("{}/recorder-{}-{}{}{}", recording, file_name_part(host), pid, tag, kStreamSuffix);
}

std::string process_stream_path(const std::string& recording, const Process& process, std::string_view tag) {
  return fmt::format("{}/process-{}-{}-{}-{}-{}{}{}", recording, file_name_part(process.host), process.pid,
                     process.pid_namespace, process.start_time, process.exec_count, tag, kStreamSuffix);
}

std::string part_path(const std::string& stream, uint64_t number) {
  const std::string_view stem = std::string_view(stream).substr(0, stream.size() - kStreamSuffix.size());
  return fmt::format("{}{}{:0{}}{}", stem, kPartMark, number, kPartDigits, kStreamSuffix);
}

std::string stream_of(const std::string& path) {
  const size_t tail = kPartMark.size() + kPartDigits + kStreamSuffix.size();
  if (path.size() < tail || path.compare(path.size() - tail, kPartMark.size(), kPartMark) != 0) return path;
  return path.substr(0, path.size() - tail).append(kStreamSuffix);
}

std::string names_directory(const std::string& recording) {
  return recording + "/names";
}

std::string names_path(const std::string& recording, std::string_view module_id) {
  return fmt::format("{}/{}{}", names_directory(recording), module_id, kNamesSuffix);
}

std::string code_object_path(const std::string& recording, std::string_view module_id) {
  return fmt::format("{}/code/{}.elf", recording, module_id);
}

std::string thread_trace_directory(const std::string& recording) {
  return recording + "/thread_trace";
}

std::string job_directory(const std::string& recording) {
  return recording + "/.job";
}

std::string merged_directory(const std::string& recording) {
  return recording + "/merged";
}

std::vector<std::string> stream_paths(const std::string& recording) {
  return paths_ending_in(recording, kStreamSuffix);
}

std::vector<std::string> names_paths(const std::string& recording) {
  return paths_ending_in(names_directory(recording), kNamesSuffix);
}

bool is_recording(const std::string& path) {
  return !stream_paths(path).empty();
}

}  // namespace wavelens::format
