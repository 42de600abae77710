#include "probes/io/descriptors.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/raw_syscall.hpp"
#include "format/elf_image.hpp"

namespace wavelens::io {
namespace {

// Numbers that share a counter only make each other be looked up again.
constexpr size_t kCounters = 16384;
std::atomic<uint32_t> changes[kCounters];
std::atomic<uint32_t> changes_to_all;

// Writes a final zero too, which the result does not count.
size_t write_numbered(char* out, std::string_view prefix, unsigned number) {
  size_t size = prefix.size() + 1;
  for (unsigned rest = number; rest >= 10; rest /= 10) ++size;
  std::memcpy(out, prefix.data(), prefix.size());
  out[size] = 0;
  for (size_t i = size; i > prefix.size(); number /= 10) out[--i] = static_cast<char>('0' + number % 10);
  return size;
}

// 0 if the socket has no peer, or one with no address.
size_t write_peer(int fd, char* out) {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  if (raw_syscall(SYS_getpeername, fd, &peer, &size) != 0 || size <= sizeof peer.ss_family) return 0;
  if (peer.ss_family != AF_INET && peer.ss_family != AF_INET6 && peer.ss_family != AF_UNIX) return 0;
  out[0] = 0;
  std::memcpy(out + 1, &peer, size);
  return 1 + size;
}

size_t name_descriptor(uint64_t argument, std::span<char> out) {
  const auto fd = static_cast<int>(argument);
  char link[40];
  write_numbered(link, "/proc/thread-self/fd/", fd);
  const long size = raw_syscall(SYS_readlinkat, AT_FDCWD, link, out.data(), out.size());
  if (size <= 0) return write_numbered(out.data(), "descriptor ", fd);
  const bool is_socket = std::string_view(out.data(), size).starts_with("socket:");
  const size_t peer_size = is_socket ? write_peer(fd, out.data()) : 0;
  return peer_size != 0 ? peer_size : size;
}

size_t copy_path(uint64_t argument, std::span<char> out) {
  const auto* path = reinterpret_cast<const char*>(argument);
  const size_t size = std::min(std::strlen(path), out.size());
  std::memcpy(out.data(), path, size);
  return size;
}

}  // namespace

runtime::Subject file_of(int fd) {
  const auto number = static_cast<uint32_t>(fd);
  const uint32_t version = changes[number % kCounters].load(std::memory_order_relaxed) +
                           changes_to_all.load(std::memory_order_relaxed);
  return {(uint64_t{version} + 1) << 32 | number, name_descriptor, number};
}

runtime::Subject file_named(const char* path) {
  return {format::hash_bytes(path, std::strlen(path)), copy_path, reinterpret_cast<uint64_t>(path)};
}

void forget(int fd) {
  if (fd >= 0) changes[fd % kCounters].fetch_add(1, std::memory_order_relaxed);
}

void forget_all() {
  changes_to_all.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace wavelens::io
