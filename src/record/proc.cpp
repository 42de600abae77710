#include "record/proc.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <charconv>

#include "base/file.hpp"
#include "base/text.hpp"

namespace wavelens::record {
namespace {

uint64_t number(std::string_view text, int base = 10) {
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

}  // namespace

std::optional<ProcessStatus> process_status(uint32_t pid) {
  const std::string text = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const size_t name_end = text.rfind(')');  // the name may itself hold anything
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string_view> fields = split(std::string_view(text).substr(name_end), ' ');
  if (fields.size() < 22) return std::nullopt;
  const auto field = [&](size_t number_in_manual) { return fields[number_in_manual - 2]; };
  return ProcessStatus{(field(3) == "Z" || field(3) == "X") && number(field(20)) <= 1,
                       static_cast<uint32_t>(number(field(4))), number(field(22)), number(field(23))};
}

uint64_t pid_namespace(uint32_t pid) {
  struct stat status {};
  return stat(fmt::format("/proc/{}/ns/pid", pid).c_str(), &status) == 0 ? status.st_ino : 0;
}

std::vector<CodeMapping> code_mappings(uint32_t pid) {
  std::vector<CodeMapping> mappings;
  const std::string text = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const size_t path_at = line.find('/');
    if (path_at == std::string_view::npos || line.substr(line.find(' ') + 3, 1) != "x") continue;
    const std::vector<std::string_view> fields = split(line.substr(0, path_at), ' ');
    const std::vector<std::string_view> ends = split(fields[0], '-');
    if (fields.size() < 5 || ends.size() != 2) continue;
    CodeMapping mapping{fmt::format("{:x}-{:x}", number(ends[0], 16), number(ends[1], 16)),
                        fmt::format("{} {}", fields[3], fields[4]), std::string(line.substr(path_at))};
    mapping.is_deleted = strip_deleted_mark(mapping.path);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

bool strip_deleted_mark(std::string& path) {
  constexpr std::string_view kMark = " (deleted)";
  if (!path.ends_with(kMark)) return false;
  path.resize(path.size() - kMark.size());
  return true;
}

}  // namespace wavelens::record
