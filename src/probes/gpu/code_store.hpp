#pragma once

#include "probes/gpu/containers.hpp"
#include "probes/gpu/measurements.hpp"

namespace wavelens::gpu {

// Keeps a copy of each loaded code object until it has a sample, so that the recorder gets only those that
// ran. It may be used on any thread, and calls no vendor's library.
class CodeStore {
 public:
  // `code` is the same for the same bytes, or else is never used again.
  void load(uint64_t code, std::string_view bytes);
  // Samples may still follow, so the copy stays until those of later unloadings crowd it out.
  void unload(uint64_t code);
  void send_once(uint64_t code, const Measurements& out);

 private:
  struct Copy {
    char* bytes = nullptr;
    size_t size = 0;
    uint32_t loads = 0;
    bool is_sent = false;
  };

  static const void* handle(uint64_t code) {
    return reinterpret_cast<const void*>(code);
  }  // NOLINT(performance-no-int-to-ptr)
  void forget_oldest();

  pthread_mutex_t lock_ = PTHREAD_MUTEX_INITIALIZER;
  HandleMap<Copy> copies_;
  struct Unloaded {
    uint64_t code;
    size_t size;
  };
  Vector<Unloaded> unloaded_;  // oldest first
  size_t unloaded_bytes_ = 0;
};

}  // namespace wavelens::gpu
