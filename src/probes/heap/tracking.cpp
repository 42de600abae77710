#include "probes/heap/tracking.hpp"

#include <link.h>

#pragma weak dladdr1  // musl has none, and is not recorded

void* hook_malloc(size_t);  // only gives WAVELENS_NEXT its type

namespace wavelens::heap {

constinit thread_local ThreadState this_thread{};
constinit SampledBlocks sampled_blocks;
constinit std::atomic<bool> follows_every_block = false;

namespace {

struct Extent {
  uint64_t start;
  uint64_t size;
};

std::atomic<uint64_t> allocator_start;
std::atomic<uint64_t> allocator_size;

// Changes an extent that is only an address to the loaded segment around it.
int widen_to_segment(dl_phdr_info* object, size_t, void* pointer) {
  auto& extent = *static_cast<Extent*>(pointer);
  for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const uint64_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || extent.start - start >= segment.p_memsz) continue;
    extent = {start, segment.p_memsz};
    return 1;
  }
  return 0;
}

void find_allocator() {
  Extent extent{reinterpret_cast<uint64_t>(WAVELENS_NEXT(malloc, preload::Lookup::kBasic)), 1};
  preload::host()->iterate_objects(widen_to_segment, &extent);
  allocator_start = extent.start;
  allocator_size = extent.size;
}

// An executable that only takes malloc's address has a symbol for it too, but an undefined one.
bool has_malloc_before_ours() {
  Dl_info first{};
  void* symbol = nullptr;
  return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, &symbol, RTLD_DL_SYMENT) != 0 &&
         !is_this_library(first) && symbol != nullptr &&
         static_cast<const Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF;
}

[[gnu::constructor]] void check_for_own_allocator() {
  if (preload::session().heap == ring::HeapMode::kOff) return;
  const preload::OwnWork own_work;
  if (allocator_size == 0) find_allocator();
  if (!has_malloc_before_ours()) return;
  preload::host()->write_loss(
      "heap", "a program has its own malloc in its executable, so only the memory that it maps is counted",
      "Link the allocator or sanitizer as a shared library, or build the program without it.", 1);
}

void write_address(HeapEvent event, uint64_t address, CallSite site = nullptr, uint32_t size = 0) {
  preload::host()->write_word(ring::Topic::kHeap, static_cast<uint8_t>(event), size, address, site);
}

[[gnu::noinline]] void write_weighed(uint64_t address, uint64_t size, uint64_t weight, CallSite site) {
  const uint64_t words[] = {address, size, weight};
  if (preload::host()->is_measuring()) write(HeapEvent::kAllocateWeighed, words, site);
}

[[gnu::noinline]] void sample_allocation(uint64_t address, size_t size, CallSite site) {
  constexpr uint32_t kDefaultInterval = 32 << 10;
  const uint32_t chosen = preload::session().heap_interval_bytes;
  const uint64_t weight =
      this_thread.sampler.weigh(size, chosen != 0 ? chosen : kDefaultInterval, preload::now);
  if (weight != 0 && preload::host()->is_measuring() && sampled_blocks.insert(address))
    write_weighed(address, size, weight, site);
}

}  // namespace

void write(HeapEvent event, std::span<const uint64_t> words, CallSite site) {
  preload::host()->write_event(ring::Topic::kHeap, event_head(event, preload::now_in_order()), words, site);
}

void consider_allocation(void* block, size_t size, CallSite site) {
  const ring::HeapMode mode = preload::session().heap;
  const auto address = reinterpret_cast<uint64_t>(block);
  if (mode == ring::HeapMode::kSampled) return sample_allocation(address, size, site);
  this_thread.sampler.take_all();
  if (mode == ring::HeapMode::kOff) return;
  if (!follows_every_block.load(std::memory_order_relaxed)) {
    if (!preload::host()->is_measuring()) return;
    follows_every_block = true;
  }
  if (size > UINT32_MAX) return write_weighed(address, size, size, site);
  write_address(HeapEvent::kAllocate, address, site, static_cast<uint32_t>(size));
}

// Releases are written even in a pause, or the blocks would seem to leak.
bool consider_release(void* block) {
  const auto address = reinterpret_cast<uint64_t>(block);
  if (address == 0 || !(follows_every_block.load(std::memory_order_relaxed) || sampled_blocks.erase(address)))
    return false;
  write_address(HeapEvent::kFree, address);
  return true;
}

void undo_release(void* block) {
  const auto address = reinterpret_cast<uint64_t>(block);
  if (follows_every_block || sampled_blocks.insert(address)) write_address(HeapEvent::kUndoFree, address);
}

bool is_this_library(const Dl_info& object) {
  Dl_info ours{};
  return dladdr(reinterpret_cast<void*>(find_allocator), &ours) != 0 && object.dli_fbase == ours.dli_fbase;
}

bool is_in_allocator(const void* code) {
  if (allocator_size.load(std::memory_order_acquire) == 0) {
    if (preload::session().heap == ring::HeapMode::kOff) return false;
    find_allocator();
  }
  return reinterpret_cast<uint64_t>(code) - allocator_start.load(std::memory_order_relaxed) <
         allocator_size.load(std::memory_order_relaxed);
}

}  // namespace wavelens::heap

WAVELENS_STAND_IN(void, wavelens_heap_probe, ()) {}
