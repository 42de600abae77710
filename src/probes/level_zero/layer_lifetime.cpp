// The tracing layer stops tracing a thread when that thread's C++ destructors start to run, which for exit()
// is before all exit handlers. The probe would then miss their work, and use events that they had destroyed.
// So the layer's state for a thread is made to last until the thread's very end, and its own for good.

#include <pthread.h>

#include <initializer_list>

#include "probes/gpu/loaded_code.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library);

namespace wavelens::level_zero {
namespace {

struct Destructor {
  void (*destroy)(void*);
  void* object;
};

[[gnu::tls_model("global-dynamic")]] thread_local Destructor put_off;
pthread_key_t key;

// The layer has one such object. A key's destructor runs after those of C++, and not at exit().
int destroy_with_thread(void (*destroy)(void*), void* object, void* library) {
  if (put_off.destroy != nullptr) return __cxa_thread_atexit_impl(destroy, object, library);
  put_off = {destroy, object};
  return pthread_setspecific(key, &put_off);
}

int never_destroy(void (*)(void*), void*, void*) {
  return 0;
}

void attach_layer(const void* layer) {
  if (pthread_key_create(&key, [](void*) { put_off.destroy(put_off.object); }) != 0) return;
  gpu::keep_loaded(layer);
  for (const char* name : {"__cxa_thread_atexit", "__cxa_thread_atexit_impl"})
    gpu::redirect_import(layer, name, reinterpret_cast<void*>(destroy_with_thread));
  gpu::redirect_import(layer, "__cxa_atexit", reinterpret_cast<void*>(never_destroy));
}

}  // namespace
}  // namespace wavelens::level_zero

// From the runtime, before the layer's constructors run.
extern "C" [[gnu::visibility("default")]] void wavelens_attach_layer(const void* layer) {
  wavelens::level_zero::attach_layer(layer);
}
