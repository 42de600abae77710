// What /proc says of a process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::record {

struct ProcessStatus {
  bool has_ended = false;  // it is a zombie with no thread left
  uint32_t parent_pid = 0;
  uint64_t start_time = 0;
  uint64_t mapped_bytes = 0;
  uint32_t group = 0;
  uint32_t session = 0;
};

std::optional<ProcessStatus> process_status(uint32_t pid);

// 0 if it cannot be read.
uint64_t pid_namespace(uint32_t pid);

// Changes when the process calls exec. 0 if it cannot be read; it waits a moment for an exec that is under
// way.
uint64_t program_signature(uint32_t pid);

std::string process_name(uint32_t pid);
std::vector<std::string> command_words(uint32_t pid);

// Those names in a directory, in rising order: the pids in /proc, or the tids of one.
std::vector<uint32_t> list_numbers(const std::string& directory);
std::vector<uint32_t> list_threads(uint32_t pid);

struct CodeMapping {
  std::string addresses;  // "start-end", as in /proc/PID/map_files
  std::string file_id;    // device and inode
  std::string path;
  bool is_deleted = false;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t header = 0;  // where the file's first byte is mapped
};

constexpr std::string_view kVdso = "linux-vdso.so.1";

// The executable mappings of files, and of the kernel's own library, whose path is kVdso.
std::vector<CodeMapping> code_mappings(uint32_t pid);

// Removes the mark that the kernel puts on the path of a deleted file, and says whether it was there.
bool strip_deleted_mark(std::string& path);

}  // namespace wavelens::record
