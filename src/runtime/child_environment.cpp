#include "runtime/child_environment.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "runtime/loader.hpp"
#include "runtime/process.hpp"

namespace wavelens::runtime {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD";

void count(ring::Mishap mishap) {
  if (process.is_recording) process.channel.count(mishap);
}

// Counts the reason when the child will go unrecorded. It may well get a ring where this process could not.
bool should_preload(ProgramKind kind) {
  if (!process.has_session || (process.is_recording && process.channel.is_abandoned())) return false;
  switch (kind) {
    case ProgramKind::kForeign:
      count(ring::Mishap::kForeignChild);
      return false;
    case ProgramKind::kPrivileged:
      count(ring::Mishap::kPrivilegedChild);
      return false;
    case ProgramKind::kStatic:
      count(ring::Mishap::kStaticChild);
      break;
    case ProgramKind::kLoadsRuntime:
      break;
  }
  if (raw_syscall(SYS_faccessat, AT_FDCWD, process.settings.library_path, R_OK) == 0) return true;
  count(ring::Mishap::kRuntimeOutOfReach);
  return false;
}

char* append(char* out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

OwnLibraries own_libraries() {
  OwnLibraries paths;
  paths.back() = process.settings.library_path;
  for (size_t i = 0; i < kPreloadedProbeCount && !paths.back().empty(); ++i) {
    LoadedObject probe;
    if (preloaded_probes()[i] != 0 && find_loaded_object(preloaded_probes()[i], probe)) paths[i] = probe.name;
  }
  return paths;
}

}  // namespace

bool passes_on_runtime(char* const* environment) {
  const char* preload = find_variable(environment, kPreload);
  if (preload == nullptr || find_variable(environment, ring::kSessionVariable) == nullptr) return false;
  const OwnLibraries libraries = own_libraries();
  return std::all_of(libraries.begin(), libraries.end(), [&](std::string_view path) {
    return std::string_view(preload).find(path) != std::string_view::npos;
  });
}

ChildEnvironment::ChildEnvironment(char* const* original, ProgramKind kind)
    : original_(original), wants_runtime_(should_preload(kind)), libraries_(own_libraries()) {
  for (; original != nullptr && original[count_] != nullptr; ++count_) {
    if (const char* value = value_if_named(original[count_], kPreload))
      preload_ = value;  // the last one counts
  }
}

size_t ChildEnvironment::bytes_needed() const {
  size_t size =
      (count_ + Settings::kInheritedCount + 2) * sizeof(char*) + kPreload.size() + std::strlen(preload_) + 3;
  for (const std::string_view path : libraries_) size += path.size() + 1;
  return size;
}

// Ours go last, so that the program's own preloads come before them as they would before libc. Only the heap
// probe goes first, for one of those may be an allocator.
char* ChildEnvironment::write_preload(char* out) const {
  const auto add_ours = [&](size_t index) {
    if (wants_runtime_ && !libraries_[index].empty()) out = append(append(out, libraries_[index]), ":");
  };
  add_ours(kHeapProbe);
  for (const char* next = preload_; *next != 0;) {
    size_t size = 0;
    while (next[size] != 0 && next[size] != ':' && next[size] != ' ') ++size;
    const std::string_view path(next, size);
    if (size != 0 && std::find(libraries_.begin(), libraries_.end(), path) == libraries_.end())
      out = append(append(out, path), ":");
    next += size + (next[size] != 0);
  }
  for (size_t index = kHeapProbe + 1; index < libraries_.size(); ++index) add_ours(index);
  return out;
}

char* const* ChildEnvironment::build(void* memory) const {
  if (process.settings.library_path[0] == 0) return original_;
  auto** entries = static_cast<char**>(memory);
  char** end = std::copy_if(original_, original_ + count_, entries,
                            [](const char* entry) { return value_if_named(entry, kPreload) == nullptr; });

  char* preload = reinterpret_cast<char*>(entries + count_ + Settings::kInheritedCount + 2);
  char* value = append(append(preload, kPreload), "=");
  if (char* value_end = write_preload(value); value_end != value) {
    value_end[-1] = 0;
    *end++ = preload;
  }
  for (char* entry : process.settings.inherited) {
    const size_t name_size = std::string_view(entry).find('=');
    if (!wants_runtime_ || name_size == std::string_view::npos) continue;
    if (find_variable(original_, {entry, name_size}) == nullptr) *end++ = entry;
  }
  *end = nullptr;
  return entries;
}

}  // namespace wavelens::runtime
