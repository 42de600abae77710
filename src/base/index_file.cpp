#include "base/index_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace wavelens {
namespace {

template <class Byte>
void transfer_all(auto transfer, int fd, uint64_t offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      const int number = count == 0 ? EIO : errno;
      const Error error = system_error("cannot write the index of the recording", number);
      throw Error(error.what(), number == EFBIG
                                    ? error.remedy()
                                    : "It takes up to 100 bytes an event while it is made. Free some space, "
                                      "or set XDG_CACHE_HOME to a directory on another disk.");
    }
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace

void IndexFile::write(uint64_t offset, std::span<const std::byte> bytes) const {
  transfer_all(pwrite, fd_, offset, bytes);
}

void IndexFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  transfer_all(pread, fd_, offset, bytes);
}

uint64_t IndexFile::append(std::span<const std::byte> bytes) {
  const uint64_t offset = reserve(bytes.size());
  write(offset, bytes);
  return offset;
}

Mapping::Mapping(int fd) {
  const uint64_t size = file_size(fd);
  if (size == 0) return;
  const void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  if (start == MAP_FAILED) throw system_error("cannot map the index of the recording", errno);
  bytes_ = {static_cast<const char*>(start), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace wavelens
