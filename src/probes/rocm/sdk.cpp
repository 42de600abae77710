#include "probes/rocm/sdk.hpp"

#include <dlfcn.h>

#include <initializer_list>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/flusher.hpp"
#include "probes/gpu/loaded_code.hpp"
#include "probes/rocm/detail.hpp"

namespace wavelens::rocm {

constinit Sdk sdk;
constinit Detail detail;
constinit gpu::Tracer tracer(ring::GpuSource::kRocm);

namespace {

enum class State { kUnstarted, kStarted, kOff };

pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<State> state = State::kUnstarted;
constinit std::atomic<bool> has_used_gpu = false;

struct Subscription {
  void (*handle)(const Callback&);
  const void* subject;
};

template <class Correlation>
void on_callback(CallbackRecord<Correlation> record, rocprofiler_user_data_t*, void* data) {
  const ErrnoKept kept;
  const Subscription& subscription = *static_cast<const Subscription*>(data);
  subscription.handle({record.correlation_id.internal, record.operation,
                       record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER, record.payload,
                       subscription.subject});
}

// A flush ends the program until all tools have been set up.
void flush(bool /*is_final*/) {
  if (int status = 0; !succeeded(sdk.is_initialized(&status)) || status <= 0) return;
  sdk.flush_buffer(sdk.buffer);
  if (detail.flush != nullptr) detail.flush();
}

void set_tracing(bool is_on) {
  (is_on ? sdk.start_context : sdk.stop_context)(sdk.work);
}

void* code_of(std::initializer_list<const char*> names, const char* function) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return dlsym(library, function);
  }
  dlerror();
  return nullptr;
}

// The loader is asked before the lock is taken, since a library's constructor may be waiting for that.
[[gnu::noinline]] void start() {
  const gpu::Library library{
      now_ns,      flush,
      set_tracing, {reinterpret_cast<const void*>(sdk.flush_buffer), hip_code(), hsa_function("hsa_init")},
      nullptr,     detail.poll};
  pthread_mutex_lock(&start_lock);
  if (state == State::kUnstarted) {
    tracer.start(library);
    state = State::kStarted;
  }
  pthread_mutex_unlock(&start_lock);
}

// The SDK may start before any GPU is used, and a worker that is forked then has it, but not our thread.
void after_fork_in_child() {
  pthread_mutex_unlock(&tables_lock);
  start_lock = PTHREAD_MUTEX_INITIALIZER;
  state = has_used_gpu || state == State::kOff ? State::kOff : State::kUnstarted;
}

}  // namespace

bool Sdk::load(const void* code) {
  void* library = gpu::keep_loaded(code);
  bool is_whole = library != nullptr;
#define WAVELENS_FIND(name)                                                                           \
  name = is_whole ? reinterpret_cast<decltype(name)>(dlsym(library, "rocprofiler_" #name)) : nullptr; \
  is_whole = (name) != nullptr;
  WAVELENS_SDK_FUNCTIONS(WAVELENS_FIND)
#undef WAVELENS_FIND
  return is_whole;
}

int64_t now_ns() {
  uint64_t time = 0;
  sdk.get_timestamp(&time);
  return static_cast<int64_t>(time);
}

const void* hip_code() {
  return code_of({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"}, "hipMalloc");
}

void* hsa_function(const char* name) {
  return code_of({"libhsa-runtime64.so.1", "libhsa-runtime64.so"}, name);
}

bool is_ready() {
  if (state == State::kUnstarted) start();
  return state == State::kStarted;
}

void note_gpu_use() {
  has_used_gpu = true;
}

void prepare_for_forks() {
  pthread_atfork([] { pthread_mutex_lock(&tables_lock); }, [] { pthread_mutex_unlock(&tables_lock); },
                 after_fork_in_child);
}

// The SDK has just waited for work that was still running, so there may be more than our thread's last flush
// saw.
void finish() {
  gpu::stop_flushing();
  if (state == State::kStarted) flush(true);
  state = State::kOff;
}

Locked::Locked() {
  pthread_mutex_lock(&tables_lock);
}

Locked::~Locked() {
  pthread_mutex_unlock(&tables_lock);
}

bool subscribe(uint32_t kind, void (*handle)(const Callback&),
               std::span<rocprofiler_tracing_operation_t> operations, const void* subject) {
  void* callback = sdk.version < kRocm70 ? reinterpret_cast<void*>(on_callback<Correlation6>)
                                         : reinterpret_cast<void*>(on_callback<Correlation7>);
  Subscription* subscription = gpu::make_copy(Subscription{handle, subject});
  return subscription != nullptr &&
         succeeded(sdk.configure_callback_tracing_service(
             sdk.calls, static_cast<rocprofiler_callback_tracing_kind_t>(kind), operations.data(),
             operations.size(), reinterpret_cast<rocprofiler_callback_tracing_cb_t>(callback), subscription));
}

}  // namespace wavelens::rocm
