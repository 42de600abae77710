#include "record/elf_images.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/elf_image.hpp"

namespace wavelens::record {
namespace {

struct Headers {
  Elf64_Ehdr file{};
  std::vector<Elf64_Phdr> segments;
};

std::optional<Headers> read_headers(int fd, uint64_t start) {
  Headers headers;
  const std::string file = read_at(fd, start, sizeof headers.file);
  if (file.size() != sizeof headers.file || !file.starts_with(ELFMAG) || file[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
  std::memcpy(&headers.file, file.data(), file.size());
  const std::string segments =
      read_at(fd, start + headers.file.e_phoff, headers.file.e_phnum * sizeof(Elf64_Phdr));
  headers.segments.resize(segments.size() / sizeof(Elf64_Phdr));
  if (headers.segments.empty()) return std::nullopt;
  std::memcpy(headers.segments.data(), segments.data(), headers.segments.size() * sizeof(Elf64_Phdr));
  return headers;
}

bool write_at(int fd, uint64_t offset, const void* bytes, size_t size) {
  return pwrite(fd, bytes, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

bool copy_range(int from, uint64_t address, int to, uint64_t offset, uint64_t size) {
  constexpr uint64_t kPiece = 1U << 20;
  for (uint64_t done = 0; done < size; done += kPiece) {
    const std::string bytes = read_at(from, address + done, std::min(kPiece, size - done));
    if (bytes.empty() || !write_at(to, offset + done, bytes.data(), bytes.size())) return false;
  }
  return true;
}

}  // namespace

std::optional<uint64_t> fingerprint_of_file(int fd) {
  constexpr uint64_t kLongestNotes = 65536;
  const std::optional<Headers> headers = read_headers(fd, 0);
  if (!headers) return std::nullopt;
  std::string bytes;
  for (const Elf64_Phdr& segment : headers->segments) {
    if (segment.p_type != PT_NOTE) continue;
    bytes = read_at(fd, segment.p_offset, std::min(segment.p_filesz, kLongestNotes));
    const auto id = format::find_build_id({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
                                          segment.p_align);
    if (!id.empty()) return format::hash_bytes(id.data(), id.size());
  }
  return format::fingerprint(headers->segments, [&](const Elf64_Phdr& segment, size_t size) {
    bytes = read_at(fd, segment.p_offset, size);
    return bytes.size() == size ? bytes.data() : nullptr;
  });
}

Fd copy_loaded_image(uint32_t pid, uint64_t start) {
  constexpr uint64_t kLargestImage = uint64_t{32} << 20;  // it is held in memory
  const Fd memory(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::optional<Headers> headers = read_headers(memory.get(), start);
  if (!headers) return {};
  Fd image(memfd_create("module", MFD_CLOEXEC));
  std::optional<uint64_t> bias;
  for (const Elf64_Phdr& segment : headers->segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (!bias) bias = start - (segment.p_vaddr - segment.p_offset);
    if (segment.p_offset > kLargestImage || segment.p_filesz > kLargestImage - segment.p_offset) return {};
    if (!copy_range(memory.get(), *bias + segment.p_vaddr, image.get(), segment.p_offset, segment.p_filesz))
      return {};
  }
  return image;
}

Fd copy_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  Fd image(memfd_create("vdso", MFD_CLOEXEC));
  const size_t size =
      header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;  // the last thing in it
  return write_at(image.get(), 0, header, size) ? std::move(image) : Fd();
}

}  // namespace wavelens::record
