#include "record/proc.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/file.hpp"
#include "base/text.hpp"
#include "format/elf_image.hpp"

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
                       static_cast<uint32_t>(number(field(4))),
                       number(field(22)),
                       number(field(23)),
                       static_cast<uint32_t>(number(field(5))),
                       static_cast<uint32_t>(number(field(6)))};
}

uint64_t pid_namespace(uint32_t pid) {
  struct stat status {};
  return stat(fmt::format("/proc/{}/ns/pid", pid).c_str(), &status) == 0 ? status.st_ino : 0;
}

// The auxiliary vector has addresses that are random for each program. The kernel fills it in order.
uint64_t program_signature(uint32_t pid) {
  constexpr int kMostTries = 20;
  for (int i = 0; i < kMostTries; ++i) {
    const std::string bytes = read_file(fmt::format("/proc/{}/auxv", pid)).value_or("");
    if (bytes.empty()) break;
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= bytes.size(); at += sizeof(Elf64_auxv_t)) {
      Elf64_auxv_t entry{};
      std::memcpy(&entry, &bytes[at], sizeof entry);
      if (entry.a_type == AT_EXECFN) return format::hash_bytes(bytes.data(), at) | 1;
    }
    if (bytes.size() > 2 * sizeof(Elf64_auxv_t) && i > 0) break;  // it is of a 32-bit program
    usleep(100);
  }
  return 0;
}

std::string process_name(uint32_t pid) {
  std::string name = read_file(fmt::format("/proc/{}/comm", pid)).value_or("");
  if (name.ends_with('\n')) name.pop_back();
  return name;
}

std::vector<std::string> command_words(uint32_t pid) {
  std::string text = read_file(fmt::format("/proc/{}/cmdline", pid)).value_or("");
  text.erase(text.find_last_not_of('\0') + 1);
  if (text.empty()) return {process_name(pid)};
  const std::vector<std::string_view> words = split(text, '\0');
  return {words.begin(), words.end()};
}

std::vector<uint32_t> list_numbers(const std::string& directory) {
  std::vector<uint32_t> numbers;
  for (const std::string& name : list_directory(directory)) {
    if (const uint64_t value = number(name)) numbers.push_back(static_cast<uint32_t>(value));
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

std::vector<uint32_t> list_threads(uint32_t pid) {
  return list_numbers(fmt::format("/proc/{}/task", pid));
}

std::vector<CodeMapping> code_mappings(uint32_t pid) {
  std::vector<CodeMapping> mappings;
  uint64_t header = 0;
  std::string_view header_path;
  uint64_t last_end = 0;
  const std::string text = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const size_t path_at = line.ends_with(" [vdso]") ? line.size() : line.find('/');
    if (path_at == std::string_view::npos) continue;
    const std::vector<std::string_view> fields = split(line.substr(0, line.find("  ")), ' ');
    const std::vector<std::string_view> ends = split(fields[0], '-');
    if (fields.size() < 5 || ends.size() != 2) continue;
    const uint64_t start = number(ends[0], 16);
    const uint64_t end = number(ends[1], 16);
    const bool is_code = fields[1].substr(2, 1) == "x";
    // A linker may start the code within the file's first page, which is then mapped twice running.
    const std::string_view path = path_at == line.size() ? kVdso : line.substr(path_at);
    if (number(fields[2], 16) == 0 && !(is_code && path == header_path && start == last_end)) header = start;
    header_path = path;
    last_end = is_code ? 0 : end;
    if (!is_code) continue;
    CodeMapping mapping{fmt::format("{:x}-{:x}", start, end),
                        fmt::format("{} {}", fields[3], fields[4]),
                        std::string(path),
                        false,
                        start,
                        end,
                        header};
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
