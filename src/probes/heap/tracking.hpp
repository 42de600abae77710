// What the hooks of all allocation functions share. The inline parts are all that an unsampled block meets.
#pragma once

#include <dlfcn.h>

#include "probes/heap/byte_sampler.hpp"
#include "probes/heap/sampled_blocks.hpp"
#include "probes/preload/hook.hpp"

namespace wavelens::heap {

using ring::HeapEvent;
using runtime::CallSite;

// One allocation function may call another, as operator new calls malloc. The inner one then counts the
// block, under the outer one's call site. Nothing here has to be undone when the outer one throws.
struct ThreadState {
  ByteSampler sampler;
  CallSite outer_site;     // the first inner call takes it
  const void* last_block;  // tells the outer function that its block has been counted
};

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
[[gnu::visibility("hidden")]] extern constinit thread_local ThreadState this_thread;
[[gnu::visibility("hidden")]] extern constinit SampledBlocks sampled_blocks;
[[gnu::visibility("hidden")]] extern constinit std::atomic<bool> follows_every_block;
// NOLINTEND(bugprone-dynamic-static-initializers)

void write(HeapEvent event, std::span<const uint64_t> words, CallSite site = nullptr);
void consider_allocation(void* block, size_t size, CallSite site);
bool consider_release(void* block);
// For when a release was written and then failed.
void undo_release(void* block);

// Whether the code is part of the library that has the malloc behind ours.
bool is_in_allocator(const void* code);
bool is_this_library(const Dl_info& object);

inline void* note_allocation(void* block, size_t size, CallSite site) {
  ThreadState& thread = this_thread;
  const CallSite outer_site = thread.outer_site;
  thread.outer_site = nullptr;
  thread.last_block = block;
  if (block != nullptr && __builtin_expect(thread.sampler.may_pick(size) || size == 0, 0))
    consider_allocation(block, size, outer_site != nullptr ? outer_site : site);
  return block;
}

// Call it before the block is released. Returns whether that was written.
inline bool note_release(void* block) {
  const bool may_be_followed = follows_every_block.load(std::memory_order_relaxed) ||
                               sampled_blocks.may_contain(reinterpret_cast<uint64_t>(block));
  return __builtin_expect(may_be_followed, 0) && consider_release(block);
}

// For a function that may get its block from another hooked one.
template <class Allocate>
void* count_once(CallSite site, size_t size, Allocate allocate) {
  ThreadState& thread = this_thread;
  if (thread.outer_site != nullptr) site = thread.outer_site;
  thread.outer_site = site;
  thread.last_block = nullptr;
  void* block = allocate();
  thread.outer_site = nullptr;
  return block == thread.last_block ? block : note_allocation(block, size, site);
}

}  // namespace wavelens::heap
