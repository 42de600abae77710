#include "record/outside/perf_ring.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "unwind/reader.hpp"

namespace wavelens::record {
namespace {

// Locked memory is rationed, so later threads may have to do with less.
constexpr size_t kLargestRing = size_t{512} << 10;
constexpr size_t kSmallestRing = size_t{32} << 10;
constexpr size_t kLargestStackCopy = size_t{32} << 10;

constexpr uint64_t register_mask() {
  uint64_t mask = 0;
  for (const unsigned number : unwind::arch::kPerfRegisters) mask |= uint64_t{1} << number;
  return mask;
}

Fd open_event(uint32_t tid, uint64_t period_ns, size_t ring_bytes, bool sees_kernel) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period_ns;
  event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = register_mask();
  event.sample_stack_user = static_cast<uint32_t>(std::min(kLargestStackCopy, ring_bytes / 8));
  event.exclude_kernel = !sees_kernel;
  event.exclude_hv = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.task = 1;
  event.comm = 1;
  // Every record wakes us. The rest of the stack, and Python's frames, are read then: the sooner, the truer.
  event.watermark = 1;
  event.wakeup_watermark = 1;
  return Fd(static_cast<int>(syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<PerfRing::Sample> parse_sample(unwind::Reader body) {
  PerfRing::Sample sample{body.fixed<int64_t>(), {}, {}};
  if (body.fixed<uint64_t>() == PERF_SAMPLE_REGS_ABI_NONE) return std::nullopt;
  uint64_t values[unwind::arch::kRegisterCount];
  for (uint64_t& value : values) value = body.fixed<uint64_t>();
  for (unsigned i = 0; i < unwind::arch::kRegisterCount; ++i) {
    const uint64_t lower_bits = (uint64_t{1} << unwind::arch::kPerfRegisters[i]) - 1;
    sample.registers.set(i, values[std::popcount(register_mask() & lower_bits)]);
  }
  const unwind::Region stack = body.take(body.fixed<uint64_t>());
  if (stack.size != 0) sample.stack = {stack.bytes, std::min(stack.size, body.fixed<uint64_t>())};
  return body.ok() ? std::optional(sample) : std::nullopt;
}

void add_news(const perf_event_header& header, unwind::Reader body, TaskNews& news) {
  const bool is_exec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  news.has_called_exec |= is_exec;
  news.has_any |= is_exec || header.type == PERF_RECORD_FORK;
  if (header.type != PERF_RECORD_FORK) return;
  const auto pid = body.fixed<uint32_t>();
  if (pid != body.fixed<uint32_t>()) news.children.push_back(pid);
}

}  // namespace

std::unique_ptr<PerfRing> PerfRing::open(uint32_t tid, uint64_t period_ns) {
  for (size_t bytes = kLargestRing; bytes >= kSmallestRing; bytes /= 4) {
    Fd event = open_event(tid, period_ns, bytes, true);
    const bool sees_kernel = static_cast<bool>(event);
    if (!event) event = open_event(tid, period_ns, bytes, false);
    if (!event) return nullptr;
    void* mapping = mmap(nullptr, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (mapping != MAP_FAILED) {
      return std::unique_ptr<PerfRing>(
          new PerfRing(std::move(event), static_cast<uint8_t*>(mapping), bytes, sees_kernel));
    }
  }
  errno = ENOMEM;
  return nullptr;
}

// A sealing child may have a copy of the descriptor.
PerfRing::~PerfRing() {
  set_enabled(false);
  munmap(mapping_, getpagesize() + data_bytes_);
}

void PerfRing::set_enabled(bool is_enabled) const {
  ioctl(event_.get(), is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void PerfRing::drain(const std::function<void(const Sample&)>& visit, TaskNews& news) {
  auto& page = *reinterpret_cast<perf_event_mmap_page*>(mapping_);
  const uint8_t* data = mapping_ + getpagesize();
  const uint64_t head = __atomic_load_n(&page.data_head, __ATOMIC_ACQUIRE);
  std::vector<uint8_t> joined;
  for (uint64_t tail = page.data_tail; tail < head;) {
    const size_t offset = tail % data_bytes_;
    perf_event_header header{};
    std::memcpy(&header, data + offset, sizeof header);
    const uint8_t* record = data + offset;
    if (offset + header.size > data_bytes_) {
      joined.assign(record, data + data_bytes_);
      joined.insert(joined.end(), data, data + (offset + header.size - data_bytes_));
      record = joined.data();
    }
    const unwind::Reader body({record + sizeof header, header.size - sizeof header});
    if (header.type != PERF_RECORD_SAMPLE) {
      add_news(header, body, news);
    } else if (const std::optional<Sample> sample = parse_sample(body)) {
      visit(*sample);
    }
    has_ended_ |= header.type == PERF_RECORD_EXIT;
    tail += std::max<size_t>(header.size, sizeof header);
    __atomic_store_n(&page.data_tail, tail, __ATOMIC_RELEASE);
  }
}

}  // namespace wavelens::record
