#include "runtime/sampled_event.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/processor.hpp"
#include "base/raw_syscall.hpp"
#include "runtime/own_memory.hpp"

namespace wavelens::runtime {
namespace {

// A page for the kernel's header, and one for the records.
size_t buffer_bytes() {
  return 2 * processor::page_bytes();
}

// The kernel's notes of throttling, the only other records that come, have the same size.
struct Overflow {
  perf_event_header header;
  ring::EventCount count;
};
static_assert(kPageBytes % sizeof(Overflow) == 0);

}  // namespace

// A buffer that is mapped read-only is overwritten, and so is never full.
bool SampledEvent::map(long fd) {
  void* buffer = raw_mmap(buffer_bytes(), PROT_READ, MAP_SHARED, fd);
  head_ = 0;
  count_ = {};
  buffer_.store(buffer, std::memory_order_release);
  return buffer != nullptr;
}

void SampledEvent::silence() {
  if (void* buffer = buffer_.load())
    raw_syscall(SYS_mmap, buffer, buffer_bytes(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void SampledEvent::unmap() {
  if (void* buffer = buffer_.exchange(nullptr)) raw_syscall(SYS_munmap, buffer, buffer_bytes());
  due_ = 0;
}

void SampledEvent::forget() {
  buffer_ = nullptr;
  was_refused_ = false;
  due_ = 0;
}

uint64_t SampledEvent::take_news() {
  const void* buffer = buffer_.load(std::memory_order_acquire);
  if (buffer == nullptr) return 0;
  const uint64_t head =
      __atomic_load_n(&static_cast<const perf_event_mmap_page*>(buffer)->data_head, __ATOMIC_ACQUIRE);
  const uint64_t seen = head_;
  head_ = head;
  const uint64_t page_bytes = processor::page_bytes();
  const auto* records = static_cast<const Overflow*>(buffer) + page_bytes / sizeof(Overflow);
  for (uint64_t end = head; end > seen && head - end < page_bytes; end -= sizeof(Overflow)) {
    const Overflow& latest = records[(end - sizeof(Overflow)) % page_bytes / sizeof(Overflow)];
    if (latest.header.type == PERF_RECORD_SAMPLE) return count_.advance_to(latest.count);
  }
  return 0;
}

}  // namespace wavelens::runtime
