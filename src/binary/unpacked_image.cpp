#include "binary/unpacked_image.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/clock.hpp"
#include "binary/cache.hpp"
#include "binary/content_hash.hpp"
#include "binary/decompress.hpp"

namespace wavelens::binary {
namespace {

constexpr uint64_t kElfCompressZstd = 2;
constexpr uint64_t kMaxSectionBytes = uint64_t{64} << 30;
constexpr uint64_t kMaxMiniDebugBytes = 256 << 20;

// Locations and macros, which can be half of the whole, say nothing about names.
constexpr std::string_view kNeeded[] = {"info",        "types", "abbrev", "line",     "line_str", "str",
                                        "str_offsets", "addr",  "ranges", "rnglists", "aranges"};

struct Part {
  std::string name;
  Range stored;  // in the source file
  Packing packing = Packing::kNone;
  Range unpacked;  // in the image
};

// A compression header that is unknown leaves the size beyond the limit.
Part part_of(const ElfFile& file, const Section& section, std::string_view suffix) {
  Part part{.name = fmt::format(".debug_{}", suffix), .unpacked = {0, section.bytes.size()}};
  ByteReader in = file.reader(section.bytes);
  if ((section.header.sh_flags & SHF_COMPRESSED) != 0) {
    const uint64_t type = in.part(file.address_size()).fixed(4);
    part.packing = type == kElfCompressZstd ? Packing::kZstd : Packing::kZlib;
    part.unpacked.size = in.fixed(file.address_size());
    in.take(file.address_size());  // alignment
    if (type != kElfCompressZstd && type != ELFCOMPRESS_ZLIB) part.unpacked.size = UINT64_MAX;
  } else if (section.name.starts_with(".zdebug_") && section.bytes.starts_with("ZLIB")) {
    in.take(4);
    part.packing = Packing::kZlib;
    part.unpacked.size = ByteReader(in.take(8), true).fixed(8);
  }
  part.stored = {section.header.sh_offset + (section.bytes.size() - in.rest().size()), in.rest().size()};
  return part;
}

std::vector<Part> needed_parts(const ElfFile& file) {
  std::vector<Part> parts;
  for (const std::string_view suffix : kNeeded) {
    const Section* section = file.section(fmt::format(".debug_{}", suffix));
    if (section == nullptr) section = file.section(fmt::format(".zdebug_{}", suffix));
    if (section != nullptr && !section->bytes.empty()) parts.push_back(part_of(file, *section, suffix));
  }
  return parts;
}

template <class Row>
void append_in_file_order(std::string& out, Row row, Elf_Type type, unsigned encoding) {
  Elf_Data data{.d_buf = &row, .d_type = type, .d_version = EV_CURRENT, .d_size = sizeof row};
  elf64_xlatetof(&data, &data, encoding);
  out.append(reinterpret_cast<const char*>(&row), sizeof row);
}

// Gives each part its place, and returns what precedes them: the ELF header, section table and section names.
std::string lay_out(const GElf_Ehdr& source, std::vector<Part>& parts) {
  const unsigned encoding = source.e_ident[EI_DATA];
  Elf64_Ehdr header{.e_type = ET_DYN,
                    .e_machine = source.e_machine,
                    .e_version = EV_CURRENT,
                    .e_shoff = sizeof(Elf64_Ehdr),
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = static_cast<Elf64_Half>(parts.size() + 2),
                    .e_shstrndx = 1};
  std::copy_n(source.e_ident, EI_NIDENT, header.e_ident);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  std::string names(1, '\0');
  for (const Part& part : parts) names.append(part.name).push_back('\0');
  const uint64_t names_offset = sizeof header + header.e_shnum * sizeof(Elf64_Shdr);

  std::string out;
  append_in_file_order(out, header, ELF_T_EHDR, encoding);
  append_in_file_order(out, Elf64_Shdr{}, ELF_T_SHDR, encoding);
  append_in_file_order(out,
                       Elf64_Shdr{.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()},
                       ELF_T_SHDR, encoding);
  uint64_t name = 1;
  uint64_t offset = names_offset + names.size();
  for (Part& part : parts) {
    part.unpacked.start = offset;
    const Elf64_Shdr row{.sh_name = static_cast<Elf64_Word>(name),
                         .sh_type = SHT_PROGBITS,
                         .sh_offset = offset,
                         .sh_size = part.unpacked.size,
                         .sh_addralign = 1};
    append_in_file_order(out, row, ELF_T_SHDR, encoding);
    name += part.name.size() + 1;
    offset += part.unpacked.size;
  }
  return out + names;
}

bool write_at(int fd, uint64_t offset, std::string_view bytes) {
  return pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(bytes.size());
}

bool write_parts(int from, int to, const std::vector<Part>& parts, uint64_t total, const Effort& effort) {
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> done = 0;
  std::atomic<bool> is_intact = true;
  run_on_threads(std::min(effort.threads, parts.size()), [&] {
    for (size_t i = 0; is_intact && (i = next++) < parts.size();) {
      const Part& part = parts[i];
      uint64_t written = 0;
      const bool is_whole = decompress(from, part.stored, part.packing, [&](std::string_view piece) {
        effort.on_progress(done += piece.size(), total);
        const uint64_t offset = part.unpacked.start + written;
        written += piece.size();
        return written <= part.unpacked.size && write_at(to, offset, piece);
      });
      if (!is_whole || written != part.unpacked.size) is_intact = false;
    }
  });
  return is_intact;
}

// One build id can have several debug files: before and after dwz, or one that was replaced.
std::string cache_key(const ElfFile& file, std::string_view id, std::string_view layout) {
  struct stat status {};
  fstat(file.fd(), &status);
  return fmt::format(
      "{}-{:016x}", id,
      content_hash(fmt::format("{} {} {} {}", status.st_ino, status.st_size, to_ns(status.st_ctim), layout)));
}

}  // namespace

bool has_compressed_dwarf(const ElfFile& file) {
  return std::any_of(file.sections().begin(), file.sections().end(), [](const Section& section) {
    return section.name.starts_with(".zdebug_") ||
           (section.name.starts_with(".debug_") && (section.header.sh_flags & SHF_COMPRESSED) != 0);
  });
}

std::unique_ptr<ElfFile> unpack_dwarf(const ElfFile& file, std::string_view id, const Effort& effort) {
  std::vector<Part> parts = needed_parts(file);
  const auto is_too_large = [](const Part& part) { return part.unpacked.size > kMaxSectionBytes; };
  if (parts.empty() || std::any_of(parts.begin(), parts.end(), is_too_large)) return nullptr;
  const std::string layout = lay_out(file.header(), parts);
  const uint64_t size = parts.back().unpacked.start + parts.back().unpacked.size;
  return ElfFile::open(cached_file(cache_key(file, id, layout), size, [&](int fd) {
    return write_at(fd, 0, layout) && write_parts(file.fd(), fd, parts, size, effort);
  }));
}

std::unique_ptr<ElfFile> unpack_mini_debug_info(const ElfFile& file) {
  const Section* section = file.section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  Fd image = memory_file();
  uint64_t size = 0;
  const bool is_whole =
      decompress(file.fd(), {section->header.sh_offset, section->bytes.size()}, Packing::kXz,
                 [&](std::string_view piece) {
                   return (size += piece.size()) <= kMaxMiniDebugBytes && write_all(image.get(), piece) == 0;
                 });
  return is_whole ? ElfFile::open(std::move(image)) : nullptr;
}

}  // namespace wavelens::binary
