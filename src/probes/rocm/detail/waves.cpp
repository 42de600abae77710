// The state of waves at a fault or a hang, under `wavelens catch --gpu-dump`. A wave that faults waits for
// the debugger, so our one thread can look for it now and then.

#include <dlfcn.h>
#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <utility>

#include "probes/gpu/containers.hpp"
#include "probes/rocm/detail/code.hpp"
#include "probes/rocm/detail/debugger.hpp"
#include "probes/rocm/faults.hpp"

namespace wavelens::rocm {
namespace {

struct LoadedCode {
  uint64_t id;
  uint64_t start;
  uint64_t size;
  int64_t bias;
};

constinit gpu::Vector<LoadedCode> loaded;  // under Locked
// The rest is under this.
pthread_mutex_t debugger_lock = PTHREAD_MUTEX_INITIALIZER;
constinit bool is_attached = false;
constinit off_t requests_seen = 0;
constinit gpu::Vector<uint64_t> detailed_pcs;  // one for each wave of the present report that has registers
constinit uint64_t undetailed = 0;

LoadedCode code_at(uint64_t address) {
  const Locked locked;
  for (const LoadedCode& code : loaded) {
    if (address - code.start < code.size) return code;
  }
  return {};
}

// Registers take a quarter of a megabyte for each wave, and the program waits meanwhile.
bool on_wave(ring::FaultWave wave, std::string_view reason) {
  constexpr size_t kFirstWaves = 64;
  constexpr size_t kMostWaves = 256;
  const uint64_t pc = wave.pc;
  const LoadedCode code = code_at(pc);
  if (code.id != 0) send_code_once(code.id);
  wave.code = code.id;
  wave.pc -= code.bias;
  wave.kernel = wave.kernel - code.start < code.size ? wave.kernel - code.bias : 0;
  witness.add_wave(wave, reason);
  const bool is_wanted =
      detailed_pcs.size() < kFirstWaves ||
      (detailed_pcs.size() < kMostWaves && std::count(detailed_pcs.begin(), detailed_pcs.end(), pc) == 0);
  undetailed += !is_wanted;
  return is_wanted && detailed_pcs.push(pc);
}

void on_end() {
  sdk.flush_buffer(sdk.buffer);  // the kernels that have finished are no suspects
  witness.end_waves();
  detailed_pcs.clear();
  if (undetailed == 0) return;
  tracer.report_loss("waves' registers and memory were left out, to keep the rest small",
                     "The first 64 waves have them, and the first at each place.",
                     std::exchange(undetailed, 0));
}

// The one beside HSA is sure to be of its release.
void* open_debugger() {
  constexpr char kName[] = "librocm-dbgapi.so.0";
  Dl_info hsa{};
  const char* slash =
      dladdr(hsa_function("hsa_amd_pointer_info"), &hsa) != 0 ? std::strrchr(hsa.dli_fname, '/') : nullptr;
  char path[PATH_MAX] = "";
  if (slash != nullptr)
    std::snprintf(path, sizeof path, "%.*s/%s", static_cast<int>(slash - hsa.dli_fname), hsa.dli_fname,
                  kName);
  void* library = slash == nullptr ? nullptr : dlopen(path, RTLD_NOW);
  return library != nullptr ? library : dlopen(kName, RTLD_NOW);
}

off_t count_requests() {
  struct stat status {};
  plan.for_each(ring::plan::kSnapshots, [&](const char* path) { stat(path, &status); });
  return status.st_size;
}

// No kernel can have run before the first code object.
void attach_once() {
  static constinit std::atomic<bool> has_tried = false;
  if (has_tried.exchange(true)) return;
  void* library = open_debugger();
  const WaveListener listener{
      on_wave, [](std::string_view title, std::string_view text) { witness.add_text(title, text); }, on_end,
      [](const char* reason, const char* remedy) { tracer.report_loss(reason, remedy); }};
  const bool has_attached = attach_debugger(library, witness.is_precise(), listener);
  dlerror();  // the program must not find the search's failures there
  pthread_mutex_lock(&debugger_lock);
  requests_seen = count_requests();
  is_attached = has_attached;
  pthread_mutex_unlock(&debugger_lock);
}

void on_code_object(const CodeObject& object, bool is_loaded) {
  attach_once();
  follow_code_object(object, is_loaded);
  if (!is_loaded) return;
  const Locked locked;
  loaded.erase_if([&](const LoadedCode& old) {
    return old.start < object.load_base + object.load_size && object.load_base < old.start + old.size;
  });
  loaded.push({object.code_object_id, object.load_base, object.load_size, object.load_delta});
}

int64_t poll(gpu::Occasion occasion) {
  constexpr int64_t kInterval = 20 * kMillisecond;
  pthread_mutex_lock(&debugger_lock);
  if (is_attached) {
    const off_t requests = count_requests();
    serve_debugger(std::exchange(requests_seen, requests) != requests);
    is_attached = occasion != gpu::Occasion::kEnd;
    if (!is_attached) detach_debugger();
  }
  pthread_mutex_unlock(&debugger_lock);
  return kInterval;
}

}  // namespace

Detail set_up_waves() {
  plan.read(std::getenv(ring::kGpuPlanVariable));  // without it, only hangs go without waves
  return {on_code_object, nullptr, poll};
}

}  // namespace wavelens::rocm
