#include "runtime/causal/progress.hpp"

#include <algorithm>

#include "format/elf_image.hpp"
#include "runtime/causal/board.hpp"
#include "runtime/causal/pacing.hpp"

#define WAVELENS_ONLY_THE_TABLE
#include <wavelens/wavelens.h>

namespace wavelens::runtime::causal {
namespace {

using ring::ProgressPoint;

// Null if all are taken.
ProgressPoint* find_point(ProgressPoint::Kind kind, const char* name, size_t size) {
  size = std::min(size, ProgressPoint::kLongestName);
  const uint64_t key = format::hash_bytes(name, size, uint64_t{kind} << 32) | 1;
  for (size_t step = 0; step < ring::Board::kMostPoints; ++step) {
    ProgressPoint& point = board->points[(key / 2 + step) % ring::Board::kMostPoints];
    uint64_t held = point.key.load(std::memory_order_relaxed);
    if (held == 0 && point.key.compare_exchange_strong(held, key)) {
      if (size != 0) std::memcpy(point.name, name, size);
      point.name_size = static_cast<uint32_t>(size);
      point.kind = kind;
      return &point;
    }
    if (held == key) return &point;
  }
  board->dropped_visits.fetch_add(1, std::memory_order_relaxed);
  return nullptr;
}

uint64_t now() {
  catch_up();
  return ring::point_time(virtual_ticks());
}

void visit(ProgressPoint& point, uint64_t total) {
  point.total.store(total, std::memory_order_relaxed);
  point.visits.fetch_add(1, std::memory_order_release);
}

void progress(const char* name, size_t size) {
  if (ProgressPoint* point = find_point(ProgressPoint::kThroughput, name, size)) visit(*point, now());
}

void begin_latency(const char* name, size_t size) {
  ProgressPoint* point = find_point(ProgressPoint::kLatency, name, size);
  if (point == nullptr) return;
  point->requests += 1 - now();
  point->beginnings.fetch_add(1, std::memory_order_relaxed);
}

// The requests that are still open are counted up to now.
void end_latency(const char* name, size_t size) {
  constexpr unsigned kOtherBits = 64 - ring::kOpenRequestBits;
  ProgressPoint* point = find_point(ProgressPoint::kLatency, name, size);
  if (point == nullptr) return;
  const uint64_t time = now();
  const uint64_t requests = point->requests += time - 1;
  const auto open = static_cast<uint64_t>(static_cast<int64_t>(requests << kOtherBits) >> kOtherBits);
  visit(*point, requests - open + open * time);
}

constexpr wavelens_api_2 kTable = {progress, begin_latency, end_latency};

}  // namespace

const wavelens_api_2& progress_api() {
  return kTable;
}

}  // namespace wavelens::runtime::causal
