#include "record/elf_images.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <functional>

#include "format/elf_image.hpp"

namespace wavelens::record {
namespace {

struct Headers {
  Elf64_Ehdr file{};
  std::vector<Elf64_Phdr> segments;
};

// Gives the bytes at a place in a file or in memory, or fewer.
using ReadBytes = std::function<std::string(uint64_t place, size_t size)>;

ReadBytes reader_of(int fd) {
  return [fd](uint64_t place, size_t size) { return read_at(fd, place, size); };
}

std::optional<Headers> read_headers(const ReadBytes& read, uint64_t start) {
  Headers headers;
  const std::string file = read(start, sizeof headers.file);
  if (file.size() != sizeof headers.file || !file.starts_with(ELFMAG) || file[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
  std::memcpy(&headers.file, file.data(), file.size());
  const std::string segments = read(start + headers.file.e_phoff, headers.file.e_phnum * sizeof(Elf64_Phdr));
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

// `place_of(segment)` is where `read` finds its bytes.
template <class Placer>
ring::ModuleRecord identify(const std::vector<Elf64_Phdr>& segments, const ReadBytes& read, Placer place_of) {
  constexpr uint64_t kLongestNotes = 65536;
  ring::ModuleRecord record{};
  std::string bytes;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    bytes = read(place_of(segment), std::min(segment.p_filesz, kLongestNotes));
    const auto id = format::find_build_id({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
                                          segment.p_align);
    if (id.empty()) continue;
    std::copy(id.begin(), id.end(), record.build_id);
    record.build_id_size = static_cast<uint32_t>(id.size());
    record.fingerprint = format::hash_bytes(id.data(), id.size());
    return record;
  }
  record.fingerprint = format::fingerprint(segments, [&](const Elf64_Phdr& segment, size_t size) {
    bytes = read(place_of(segment), size);
    return bytes.size() == size ? bytes.data() : nullptr;
  });
  return record;
}

}  // namespace

std::optional<uint64_t> fingerprint_of_file(int fd) {
  const std::optional<Headers> headers = read_headers(reader_of(fd), 0);
  if (!headers) return std::nullopt;
  return identify(headers->segments, reader_of(fd),
                  [](const Elf64_Phdr& segment) { return segment.p_offset; })
      .fingerprint;
}

std::optional<LoadedImage> read_loaded_image(unwind::Memory& memory, uint64_t header) {
  const ReadBytes read = [&](uint64_t address, size_t size) {
    std::string bytes(size, '\0');
    return memory.read(address, bytes.data(), size) ? bytes : std::string();
  };
  std::optional<Headers> headers = read_headers(read, header);
  if (!headers) return std::nullopt;
  LoadedImage image{{}, std::move(headers->segments)};
  std::optional<uint64_t> bias;
  uint64_t code_start = UINT64_MAX;
  uint64_t code_end = 0;
  for (const Elf64_Phdr& segment : image.segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (!bias) bias = header - (segment.p_vaddr - segment.p_offset);
    if ((segment.p_flags & PF_X) == 0) continue;
    code_start = std::min(code_start, segment.p_vaddr);
    code_end = std::max(code_end, segment.p_vaddr + segment.p_memsz);
  }
  if (!bias || code_end <= code_start) return std::nullopt;
  image.record =
      identify(image.segments, read, [&](const Elf64_Phdr& segment) { return *bias + segment.p_vaddr; });
  image.record.start = header;
  image.bias = *bias;
  image.entry_point = *bias + headers->file.e_entry;
  image.code_start = *bias + code_start;
  image.code_size = code_end - code_start;
  return image;
}

Fd copy_loaded_image(uint32_t pid, uint64_t start) {
  constexpr uint64_t kLargestImage = uint64_t{32} << 20;  // it is held in memory
  const Fd memory(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::optional<Headers> headers = read_headers(reader_of(memory.get()), start);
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
