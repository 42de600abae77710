#include "record/causal/board_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/file.hpp"

namespace wavelens::record {

// Its space is taken now, since a write to a hole on a full disk would kill the program.
BoardFile::BoardFile(const std::string& socket_path) : path_(socket_path + ring::kBoardSuffix) {
  const Fd file(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw system_error("cannot create " + path_, errno);
  int error = posix_fallocate(file.get(), 0, sizeof *board_);
  void* memory = mmap(nullptr, sizeof *board_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (error == 0 && memory == MAP_FAILED) error = errno;
  if (memory != MAP_FAILED) board_ = static_cast<ring::Board*>(memory);
  if (error == 0) return;
  if (board_ != nullptr) munmap(board_, sizeof *board_);
  unlink(path_.c_str());
  throw system_error("cannot create " + path_, error);
}

BoardFile::~BoardFile() {
  munmap(board_, sizeof *board_);
  remove();
}

void BoardFile::remove() const {
  unlink(path_.c_str());
}

}  // namespace wavelens::record
