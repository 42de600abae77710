// The way in. The runtime hands over the loader before it has run. The probe has it load its tracing layer,
// and adds a tracer as soon as it has, which is during the program's first call.

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_ddi.h>

#include <cstdio>

#include "probes/gpu/flusher.hpp"
#include "probes/gpu/loaded_code.hpp"
#include "probes/level_zero/runs.hpp"
#include "probes/level_zero/stalls.hpp"

namespace wavelens::level_zero {
namespace {

constexpr char kRemedy[] = "Install a whole Level Zero loader of version 1.8 or later, such as libze1.";

const void* loader_code = nullptr;
void* layer = nullptr;
const void* layer_code = nullptr;
zel_tracer_handle_t layers_tracer = nullptr;
std::atomic<bool> has_looked_for_layer;
std::atomic<bool> is_started;

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] constinit thread_local OpenCall this_threads_call{};
[[gnu::tls_model("global-dynamic")]] thread_local bool is_collector = false;

void flush(bool is_final) {
  is_collector = true;
  const Exclusive exclusive;
  read_stalls(is_final);
  collect(is_final);
  is_collector = false;  // this thread may come to run the program's exit handlers
}

uint64_t count_unfinished() {
  const Exclusive exclusive;
  return count_runs();
}

void ensure_started() {
  if (is_started.load(std::memory_order_acquire)) return;
  const Exclusive exclusive;
  if (is_started) return;
  start_clocks();
  tracer.start({nullptr, flush, nullptr, {loader_code, layer_code}, count_unfinished});
  report_refused_detail();
  is_started = true;
}

void prepare_for_forks() {
  const auto lock = [] { pthread_mutex_lock(&state_lock); };
  const auto unlock = [] { pthread_mutex_unlock(&state_lock); };
  pthread_atfork(lock, unlock, [] {
    forget_runs();
    forget_stalls();
    is_started = false;
    pthread_mutex_unlock(&state_lock);
  });
}

bool load_api(void* loader) {
  bool has_all = loader != nullptr;
#define LOAD(name) \
  has_all = has_all && (api.name = reinterpret_cast<decltype(api.name)>(dlsym(loader, #name))) != nullptr;
  WAVELENS_ZE_FUNCTIONS(LOAD)
#undef LOAD
  return has_all;
}

// The loader's own zelTracer functions only pass on to these, and not until it has finished starting.
bool add_tracer() {
  const auto get_table =
      reinterpret_cast<zel_pfnGetTracerApiProcAddrTable_t>(dlsym(layer, "zelGetTracerApiProcAddrTable"));
  struct {
    zel_tracer_dditable_t table;
    void* newer_entries[16];
  } room{};
  const zel_tracer_desc_t description{ZEL_STRUCTURE_TYPE_TRACER_DESC, nullptr, &tracer};
  if (get_table == nullptr || dlsym(layer, "zelTracerInitRegisterCallback") == nullptr ||
      !load_api(gpu::keep_loaded(loader_code)) ||
      get_table(ZE_API_VERSION_1_0, &room.table) != ZE_RESULT_SUCCESS ||
      room.table.pfnCreate(&description, &layers_tracer) != ZE_RESULT_SUCCESS) {
    return false;
  }
  layer_code = reinterpret_cast<const void*>(get_table);
  choose_stall_sampling(gpu::keep_loaded(loader_code));
  for (const auto watch_part :
       {watch_plain_calls, watch_events, watch_lists, watch_commands, watch_memory, watch_sampled_modules})
    watch_part();
  prepare_for_forks();
  return room.table.pfnSetEnabled(layers_tracer, 1) == ZE_RESULT_SUCCESS;
}

// In place of the loader's dlsym. It has opened its layers by the time that it asks anything for this table.
void* find_for_loader(void* library, const char* name) {
  if (std::string_view(name) == "zeGetGlobalProcAddrTable" && !has_looked_for_layer.exchange(true)) {
    const gpu::Aside aside(tracer);
    layer = dlopen("libze_tracing_layer.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (layer == nullptr) {
      tracer.report_loss("Level Zero was not recorded, because its loader found no libze_tracing_layer.so.1",
                         kRemedy);
    } else if (!add_tracer()) {
      tracer.report_loss("Level Zero was not recorded, because its loader or tracing layer is too old",
                         kRemedy);
    }
  }
  return dlsym(library, name);
}

// In place of the loader's getenv, so that the program's environment stays as it is.
const char* variable_for_loader(const char* name) {
  return std::string_view(name) == "ZE_ENABLE_TRACING_LAYER" ? "1" : std::getenv(name);
}

void attach(const void* loader) {
  if (!tracer.connect()) return;
  if (has_looked_for_layer) {
    return tracer.report_loss("a second Level Zero loader in one process was not recorded",
                              "Have all of the program's libraries use the same libze_loader.so.1.");
  }
  loader_code = loader;
  if (gpu::redirect_import(loader, "dlsym", reinterpret_cast<void*>(find_for_loader)) &&
      gpu::redirect_import(loader, "getenv", reinterpret_cast<void*>(variable_for_loader))) {
    return;
  }
  tracer.report_loss("Level Zero was not recorded, because its loader could not be made to trace", kRemedy);
}

bool is_wanted(Recorded how) {
  return how != Recorded::kWithAllCalls || tracer.wants_all_calls();
}

gpu::CallKind kind_of(Recorded how) {
  if (how == Recorded::kAsSubmit) return gpu::CallKind::kSubmit;
  if (how == Recorded::kAsReplay) return gpu::CallKind::kGraphLaunch;
  return how == Recorded::kAsWait ? gpu::CallKind::kSynchronize : gpu::CallKind::kOther;
}

}  // namespace

void register_callbacks(const char* name, void* before, void* after) {
  char symbol[128];
  std::snprintf(symbol, sizeof symbol, "zelTracer%sRegisterCallback", name + std::strlen("ze"));
  using Register = ze_result_t (*)(zel_tracer_handle_t, zel_tracer_reg_t, void*);
  const auto add = reinterpret_cast<Register>(dlsym(layer, symbol));
  if (add == nullptr) return;
  add(layers_tracer, ZEL_REGISTER_PROLOGUE, before);
  add(layers_tracer, ZEL_REGISTER_EPILOGUE, after);
}

OpenCall* open_call() {
  return is_collector ? nullptr : &this_threads_call;
}

OpenCall* begin_call(const char* name, Recorded how) {
  OpenCall* open = open_call();
  if (open == nullptr) return nullptr;
  ensure_started();
  const bool has_work =
      how == Recorded::kWithWork || how == Recorded::kAsSubmit || how == Recorded::kAsReplay;
  *open = {{name, has_work ? tracer.new_correlation() : 0, kind_of(how)}};
  open->is_measured = is_wanted(how) && tracer.enter(open->call);
  open->start_ticks = tracer.host().ticks();
  return open;
}

void end_call(const OpenCall& open, Recorded how) {
  if (is_wanted(how)) tracer.leave(open.call);
  const bool must_collect = how == Recorded::kAsWait && gpu::has_stopped_flushing();
  if (how != Recorded::kAsReplay && !must_collect) return;
  const Exclusive exclusive;
  if (must_collect) return collect(false);
  release_runs(open.call.correlation,
               open.replayed);  // the recorder must know a replay's call before its work
}

}  // namespace wavelens::level_zero

extern "C" [[gnu::visibility("default")]] void wavelens_attach(const void* loader) {
  wavelens::level_zero::attach(loader);
}
