#include "record/outside/remote_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

namespace wavelens::record {

size_t copy_remote_memory(uint32_t tid, uint64_t address, std::span<uint8_t> out) {
  const iovec to{out.data(), out.size()};
  const iovec from{reinterpret_cast<void*>(address), out.size()};
  return std::max<ssize_t>(process_vm_readv(static_cast<pid_t>(tid), &to, 1, &from, 1, 0), 0);
}

void RemoteMemory::begin(uint32_t tid, uint64_t sp, std::span<const uint8_t> stack) {
  tid_ = tid;
  stack_start_ = sp;
  stack_ = stack;
  lines_read_ = 0;
  was_refused_ = has_ended_ = false;
  set_window(sp, stack.data(), stack.size());
}

bool RemoteMemory::read(uint64_t address, void* out, size_t size) {
  const uint64_t offset = address - stack_start_;
  if (offset < stack_.size() && size <= stack_.size() - offset) {
    std::memcpy(out, stack_.data() + offset, size);
    return true;
  }
  for (auto* next = static_cast<uint8_t*>(out); size > 0;) {
    const Line* line = line_at(address & ~(kLineBytes - 1));
    if (line == nullptr) return false;
    const size_t count = std::min(size, line->address + kLineBytes - address);
    next = std::copy_n(line->bytes.data() + (address - line->address), count, next);
    address += count;
    size -= count;
  }
  return true;
}

const RemoteMemory::Line* RemoteMemory::line_at(uint64_t address) {
  if (address == 0) return nullptr;
  for (size_t i = 0; i < std::min(lines_read_, lines_.size()); ++i) {
    if (lines_[i].address == address) return &lines_[i];
  }
  Line& line = lines_[lines_read_ % lines_.size()];
  errno = 0;
  if (copy_remote_memory(tid_, address, line.bytes) != kLineBytes) {
    was_refused_ |= errno == EPERM || errno == ENOSYS;
    has_ended_ |= errno == ESRCH;
    return nullptr;
  }
  line.address = address;
  ++lines_read_;
  return &line;
}

}  // namespace wavelens::record
