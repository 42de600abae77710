#include "record/module_files.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "binary/module_id.hpp"
#include "record/elf_images.hpp"
#include "record/proc.hpp"
#include "record/seal/python_source.hpp"

namespace wavelens::record {
namespace {

Fd open_as_seen_by(uint32_t pid, const std::string& path) {
  Fd file = open_regular_file(fmt::format("/proc/{}/root{}", pid, path));
  return file ? std::move(file) : open_regular_file(path);
}

Fd open_mapped_file(uint32_t pid, const CodeMapping& mapping) {
  if (!mapping.is_deleted) return open_as_seen_by(pid, mapping.path);
  Fd file =
      open_regular_file(fmt::format("/proc/{}/map_files/{}", pid, mapping.addresses));  // needs privilege
  return file ? std::move(file) : open_regular_file(fmt::format("/proc/{}/exe", pid));
}

}  // namespace

ModuleFiles::ModuleFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  descriptors_left_ = limit.rlim_max * 3 / 4;  // the recorder raises its soft limit that far
}

void ModuleFiles::hold_mapped_files(uint32_t pid) {
  for (const CodeMapping& mapping : code_mappings(pid)) {
    if (mapping.path == kVdso || seen_mappings_.contains(mapping.file_id + mapping.path)) continue;
    Fd file = open_mapped_file(pid, mapping);
    if (file && !mapping.is_deleted) seen_mappings_.insert(mapping.file_id + mapping.path);
    hold(std::move(file));
  }
}

void ModuleFiles::hold(Fd file, std::string_view path) {
  const std::optional<uint64_t> fingerprint = file ? fingerprint_of_file(file.get()) : std::nullopt;
  if (!fingerprint || descriptors_left_ == 0 || is_held(*fingerprint)) return;
  --descriptors_left_;
  Held& held = elf_[*fingerprint];
  held.module.path = path.empty() ? read_link(fmt::format("/proc/self/fd/{}", file.get())) : path;
  strip_deleted_mark(held.module.path);
  held.file = std::move(file);
}

bool ModuleFiles::is_held(uint64_t fingerprint) const {
  const auto found = elf_.find(fingerprint);
  return found != elf_.end() && found->second.file;
}

uint64_t ModuleFiles::unpatched(uint64_t fingerprint) const {
  const auto found = before_patching_.find(fingerprint);
  return found == before_patching_.end() ? fingerprint : found->second;
}

void ModuleFiles::recognise_patched(const ring::ModuleRecord& record, int file) {
  const std::optional<uint64_t> original = file < 0 ? std::nullopt : fingerprint_of_file(file);
  if (original && patched_.contains({record.start, *original}))
    before_patching_[record.fingerprint] = *original;
}

int ModuleFiles::expect_patching(const ring::ModuleRecord& record) {
  if (record.build_id_size == 0) patched_.emplace(record.start, record.fingerprint);
  return elf_[record.fingerprint].file.get();
}

void ModuleFiles::search(uint32_t pid, const ring::ModuleRecord& record, const std::string& path) {
  const auto is_missing = [&] { return !is_held(unpatched(record.fingerprint)); };
  // Each time, since patches may have covered all that told two files apart.
  if (!is_held(record.fingerprint) && record.build_id_size == 0 && !patched_.empty())
    recognise_patched(record, open_as_seen_by(pid, path).get());
  if (is_missing() && path.starts_with("linux-vdso")) hold(copy_vdso(), "[vdso]");
  if (is_missing() && path.starts_with('/')) hold(open_as_seen_by(pid, path));
  if (is_missing()) {
    seen_mappings_.clear();  // a file may have been replaced between our reading of its path and opening it
    hold_mapped_files(pid);
  }
  if (is_missing()) hold(copy_loaded_image(pid, record.start), path);
}

const format::Module& ModuleFiles::resolve(uint32_t pid, const ring::ModuleRecord& record,
                                           std::string_view path) {
  std::string file_path(path);
  strip_deleted_mark(file_path);
  search(pid, record, file_path);

  Held& held = elf_[unpatched(record.fingerprint)];
  format::Module& module = held.module;
  if (!module.id.empty()) return module;
  if (!held.file) module.path = file_path;
  module.id = to_hex({reinterpret_cast<const char*>(record.build_id), record.build_id_size});
  if (module.id.empty() && held.file) module.id = binary::module_id(held.file.get());
  if (module.id.empty()) module.id = fmt::format("unread-{:016x}", record.fingerprint);
  return module;
}

const UnwindFile* ModuleFiles::unwind_file(uint64_t fingerprint, std::span<const Elf64_Phdr> segments) {
  Held& held = elf_[unpatched(fingerprint)];
  if (!held.unwind && held.file) held.unwind = std::make_unique<UnwindFile>(held.file.get(), segments);
  return held.unwind.get();
}

std::set<std::string> ModuleFiles::binary_paths() const {
  std::set<std::string> paths;
  for (const auto& [fingerprint, held] : elf_) {
    if (held.module.path.starts_with('/')) paths.insert(held.module.path);
  }
  return paths;
}

void ModuleFiles::release_pages() const {
  for (const auto& [fingerprint, held] : elf_) {
    if (held.unwind) held.unwind->release_pages();
  }
}

const format::Module& ModuleFiles::generated_code(const format::Process& process, uint32_t own_pid) {
  const uint64_t host = format::hash_bytes(process.host.data(), process.host.size(), process.pid_namespace);
  const std::string id =
      fmt::format("jit-{:x}-{}-{}-{}", host, process.pid, process.start_time, process.exec_count);
  Held& held = others_[id];
  held.module = {id, format::ModuleKind::kJit, fmt::format("/tmp/perf-{}.map", own_pid)};
  if (!held.file && descriptors_left_ > 0) {
    held.file = open_as_seen_by(process.pid, held.module.path);
    if (held.file) --descriptors_left_;
  }
  return held.module;
}

const format::Module& ModuleFiles::python_file(uint32_t pid, const std::string& path) {
  constexpr size_t kKeptForBinaries = 2048;
  const std::string directory =
      path.starts_with('/') ? "" : read_link(fmt::format("/proc/{}/cwd", pid)) + "/";
  Fd file = path.starts_with('<') ? Fd() : open_as_seen_by(pid, directory + path);
  const std::string full_path = file ? directory + path : path;
  const std::string id = python_module_id(full_path, file.get());
  Held& held = others_[id];
  if (held.module.id.empty()) held.module = {id, format::ModuleKind::kPython, full_path};
  if (!held.file && file && descriptors_left_ > kKeptForBinaries) {
    held.file = std::move(file);
    --descriptors_left_;
  }
  return held.module;
}

std::string ModuleFiles::python_source(const format::Module& module) const {
  return record::python_source(module, others_.at(module.id).file.get());
}

void ModuleFiles::lend_files(Hits& hits) const {
  const auto lend = [&](const std::string& id, const Held& held) {
    if (const auto found = hits.find(id); found != hits.end()) found->second.fd = held.file.get();
  };
  std::set<std::string_view> paths;
  for (const auto& [id, module] : hits) paths.insert(module.module.path);
  for (const auto& [fingerprint, held] : elf_) {
    const bool is_hit_by_other_ranks =
        held.module.id.empty() && held.file && paths.contains(held.module.path);
    const std::string id = is_hit_by_other_ranks ? binary::module_id(held.file.get()) : held.module.id;
    // A file can be overwritten in place once nothing runs it.
    if (hits.contains(id) && fingerprint_of_file(held.file.get()) == fingerprint) lend(id, held);
  }
  for (const auto& [id, held] : others_) lend(id, held);
}

}  // namespace wavelens::record
