#include "runtime/causal/board.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "runtime/process.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime::causal {

bool map_board() {
  if (process.settings.session.has_causal == 0) return true;
  char path[ring::SocketAddress::kLongestPath + sizeof ring::kBoardSuffix];
  const size_t length = std::strlen(process.settings.socket_path);
  std::memcpy(path, process.settings.socket_path, length);
  std::memcpy(path + length, ring::kBoardSuffix, sizeof ring::kBoardSuffix);

  const TransientFd file(raw_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC));
  if (raw_syscall(SYS_lseek, file.get(), 0, SEEK_END) != sizeof *board) return false;
  board = static_cast<ring::Board*>(raw_mmap(sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file.get()));
  return board != nullptr;
}

}  // namespace wavelens::runtime::causal
