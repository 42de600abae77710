#include "record/outside/unwind_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/file.hpp"
#include "binary/elf_file.hpp"

namespace wavelens::record {
namespace {

// Sizes by start. It changes only between reads of the mappings, so the handler sees it whole.
std::map<uintptr_t, size_t> mapped_files;

void replace_missing_page(int signal, siginfo_t* info, void*) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const auto page_bytes = static_cast<uintptr_t>(getpagesize());
  const auto holds_it = [&](const auto& file) { return address - file.first < file.second; };
  if (info->si_code > 0 && std::any_of(mapped_files.begin(), mapped_files.end(), holds_it) &&
      mmap(reinterpret_cast<void*>(address & ~(page_bytes - 1)), page_bytes, PROT_READ,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void guard_against_truncation(const void* start, size_t size) {
  mapped_files[reinterpret_cast<uintptr_t>(start)] = size;
  struct sigaction action {};
  action.sa_sigaction = replace_missing_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

UnwindFile::UnwindFile(int fd, std::span<const Elf64_Phdr> segments) {
  const size_t size = file_size(fd);
  void* start = size == 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (start == MAP_FAILED) return;
  bytes_ = static_cast<const uint8_t*>(start);
  size_ = size;
  guard_against_truncation(start, size);

  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    table_.index = region_at(segments, segment.p_vaddr).from(segment.p_vaddr);
    table_.index.size = std::min(table_.index.size, segment.p_filesz);
  }
  table_.entries = region_at(segments, table_.entries_address());
  if (table_.entries_address() == 0) make_index(fd, segments);
}

UnwindFile::~UnwindFile() {
  if (bytes_ == nullptr) return;
  mapped_files.erase(reinterpret_cast<uintptr_t>(bytes_));
  munmap(const_cast<uint8_t*>(bytes_), size_);
}

unwind::Region UnwindFile::region_at(std::span<const Elf64_Phdr> segments, uint64_t address) const {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz ||
        segment.p_offset >= size_)
      continue;
    return {bytes_ + segment.p_offset, std::min(segment.p_filesz, size_ - segment.p_offset), segment.p_vaddr};
  }
  return {};
}

// A static executable has entries but no index. This makes the one that a linker would have, as if it lay at
// the start of the entries.
void UnwindFile::make_index(int fd, std::span<const Elf64_Phdr> segments) {
  const auto file = binary::ElfFile::open(Fd(fcntl(fd, F_DUPFD_CLOEXEC, 0)));
  const binary::Section* section = file ? file->section(".eh_frame") : nullptr;
  if (section == nullptr) return;
  const uint64_t base = section->range().start;
  table_.entries = region_at(segments, base);

  std::vector<std::pair<int32_t, int32_t>> rows;
  unwind::Reader reader(table_.entries.from(base));
  for (uint64_t at = base; at - base < section->range().size; at = reader.rest().address) {
    reader.take(reader.fixed<uint32_t>());
    if (!reader.ok()) break;
    if (unwind::Entry entry; table_.read_entry(at, entry) && entry.size != 0)
      rows.emplace_back(static_cast<int32_t>(entry.start - base), static_cast<int32_t>(at - base));
  }
  std::sort(rows.begin(), rows.end());

  constexpr int32_t kVersionAndEncodings = 0x3B'03'3B'01;
  made_index_ = {kVersionAndEncodings, 0, static_cast<int32_t>(rows.size())};
  for (const auto& [start, entry] : rows) made_index_.insert(made_index_.end(), {start, entry});
  table_.index = {reinterpret_cast<const uint8_t*>(made_index_.data()), made_index_.size() * sizeof(int32_t),
                  base};
}

unwind::Table UnwindFile::table(uint64_t bias) const {
  unwind::Table moved = table_;
  moved.index.address += bias;
  moved.entries.address += bias;
  return moved;
}

void UnwindFile::release_pages() const {
  if (bytes_ != nullptr) madvise(const_cast<uint8_t*>(bytes_), size_, MADV_DONTNEED);
}

}  // namespace wavelens::record
