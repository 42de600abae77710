#include "binary/debug_info.hpp"

#include <zlib.h>

#include <climits>
#include <cstdlib>

#include "base/text.hpp"
#include "binary/debuginfod.hpp"
#include "binary/decompress.hpp"
#include "binary/module_id.hpp"
#include "binary/unpacked_image.hpp"

namespace wavelens::binary {
namespace {

bool has_dwarf(const ElfFile& file) {
  return !file.section_bytes(".debug_info").empty() || !file.section_bytes(".zdebug_info").empty();
}

bool has_linked_checksum(const ElfFile& binary, int fd, const Effort& effort) {
  const std::string_view link = binary.section_bytes(".gnu_debuglink");
  if (link.size() < 4) return false;
  const uint64_t size = file_size(fd);
  uint64_t done = 0;
  uLong checksum = 0;
  decompress(fd, {0, size}, Packing::kNone, [&](std::string_view piece) {
    effort.on_progress(done += piece.size(), size);
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    return true;
  });
  return checksum == binary.reader(link.substr(link.size() - 4)).fixed(4);
}

// The link to the file that holds what dwz found common to several binaries, in GNU's form or DWARF 5's. In
// the latter, that file has the same section with no name in it.
DebugSearch shared_link(const ElfFile& file, const std::string& path) {
  char real_path[PATH_MAX];
  DebugSearch link{.binary_path = realpath(path.c_str(), real_path) == nullptr ? path : real_path};
  if (ByteReader in = file.reader(file.section_bytes(".gnu_debugaltlink")); !in.at_end()) {
    link.link_name = in.string();
    link.build_id = to_hex(in.rest());
  } else if (in = file.reader(file.section_bytes(".debug_sup")); !in.take(3).empty()) {
    link.link_name = in.string();
    link.build_id = to_hex(in.take(in.uleb()));
  }
  return link;
}

std::unique_ptr<ElfFile> find_shared(const DebugSearch& link, const Effort& effort) {
  const auto checked = [&](Fd fd) {
    std::unique_ptr<ElfFile> file = ElfFile::open(std::move(fd));
    if (!file) return file;
    const DebugSearch own = shared_link(*file, "");
    const bool fits =
        build_id(file->fd()) == link.build_id || (own.link_name.empty() && own.build_id == link.build_id);
    return fits ? std::move(file) : nullptr;
  };
  for (const std::string& path : link.paths()) {
    if (std::unique_ptr<ElfFile> file = checked(open_regular_file(path))) return file;
  }
  return effort.may_download ? checked(download_debug_file(link.build_id, effort)) : nullptr;
}

}  // namespace

DebugSearch debug_search_for(const ElfFile& binary, const std::string& path) {
  return {path, build_id(binary.fd()), std::string(string_at(binary.section_bytes(".gnu_debuglink"), 0))};
}

DebugInfo::DebugInfo(const ElfFile& binary, const DebugSearch& search, const std::string& id,
                     const Effort& effort, Pager& pager)
    : binary_(binary), search_(search), id_(id), effort_(effort), pager_(pager) {
  if (try_dwarf(binary, search.binary_path)) return;
  for (const std::string& path : search.paths()) {
    if (try_separate(open_regular_file(path), path)) return;
  }
  if (effort.may_download) try_separate(download_debug_file(search.build_id, effort), search.binary_path);
}

const ElfFile* DebugInfo::keep(std::unique_ptr<ElfFile> file) {
  if (!file) return nullptr;
  pager_.watch(*file);
  return files_.emplace_back(std::move(file)).get();
}

bool DebugInfo::try_separate(Fd file, const std::string& path) {
  if (!file) return false;
  const std::string its_id = search_.build_id.empty() ? "" : build_id(file.get());
  if (its_id.empty() ? !has_linked_checksum(binary_, file.get(), effort_) : its_id != search_.build_id)
    return false;
  const ElfFile* opened = keep(ElfFile::open(std::move(file)));
  if (opened == nullptr) return false;
  if (opened->section(".symtab") != nullptr) separate_file_ = opened;
  return try_dwarf(*opened, path);
}

const ElfFile* DebugInfo::unpacked(const ElfFile& file, const std::string& id) {
  const ElfFile* result = has_compressed_dwarf(file) ? keep(unpack_dwarf(file, id, effort_)) : &file;
  if (result == nullptr) fault_ = "its compressed debug information cannot be unpacked";
  return result;
}

bool DebugInfo::try_dwarf(const ElfFile& file, const std::string& path) {
  if (!has_dwarf(file)) return false;
  DwarfFiles files;
  if (const DebugSearch link = shared_link(file, path); !link.link_name.empty()) {
    const ElfFile* shared = keep(find_shared(link, effort_));
    if (shared == nullptr)
      fault_ = "part of its debug information is in " + link.link_name + ", which is missing";
    if (shared == nullptr || (files.shared = unpacked(*shared, link.build_id)) == nullptr) return false;
  }
  if ((files.main = unpacked(file, id_)) == nullptr) return false;
  dwarf_ = files;
  fault_.clear();
  return true;
}

}  // namespace wavelens::binary
