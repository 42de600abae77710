// Samples name no launch, so the recorder shares them among their kernel's by time.

#include "probes/level_zero/stalls.hpp"

#include "probes/gpu/code_store.hpp"
#include "probes/gpu/plan.hpp"
#include "probes/level_zero/contexts.hpp"
#include "probes/level_zero/devices.hpp"
#include "probes/level_zero/loaded_functions.hpp"
#include "probes/level_zero/stall_streamer.hpp"

namespace wavelens::level_zero {
namespace {

constexpr uint64_t kDefaultCycles = 65536;  // the driver takes a time, so a cycle counts as a nanosecond

struct SampledGpu {
  bool was_opened = false;
  gpu::DeviceKey key = 0;
  StallStreamer streamer;
  LoadedFunctions functions;
};

struct Module {
  SampledGpu* gpu = nullptr;
  uint64_t code = 0;  // 0 until it has been read
};

constinit bool is_on = false;
constinit gpu::Plan plan;
constinit gpu::Measurements measurements(tracer);
constinit gpu::CodeStore store;
constinit gpu::HandleMap<SampledGpu> gpus;
constinit gpu::HandleMap<Module> modules;
constinit uint64_t last_code = 0;

bool is_asked_for() {
  return tracer.host().session->gpu_detail == ring::GpuDetail::kPcSamples;
}

void send(const SampledGpu& sampled, gpu::Vector<ring::GpuPcCount>& counts) {
  const auto function_at = [&](const ring::GpuPcCount& each) {
    return sampled.functions.find(static_cast<uint32_t>(each.offset));
  };
  std::sort(counts.begin(), counts.end(),
            [](const auto& left, const auto& right) { return left.offset < right.offset; });
  uint64_t strays = 0;
  for (ring::GpuPcCount *first = counts.begin(), *last = first; first != counts.end(); first = last) {
    const LoadedFunctions::Function* function = function_at(*first);
    for (; last != counts.end() && function_at(*last) == function; ++last) {
      if (function == nullptr) strays += last->count;
      if (function != nullptr) last->offset -= function->start;
    }
    if (function == nullptr) continue;
    store.send_once(function->code, measurements);
    measurements.add_samples(0, sampled.key, function->code, function->name, {first, last});
  }
  if (strays == 0) return;
  tracer.report_loss("stall samples were left out, because they fell in none of the process's kernels",
                     "They are of the driver's own copies and fills, or of another process on the GPU.",
                     strays);
}

void before_module_goes(ze_module_destroy_params_t& params, OpenCall&) {
  if (const Module* module = modules.find(*params.phModule); module != nullptr && module->code != 0)
    store.unload(module->code);
  modules.erase(*params.phModule);
}

}  // namespace

void choose_stall_sampling(void* loader) {
  is_on = is_asked_for() && plan.read(std::getenv(ring::kGpuPlanVariable)) && load_metric_api(loader);
}

void report_refused_detail() {
  if (is_on) return;
  if (!is_asked_for())
    return gpu::refuse_detail(tracer, "wavelens cannot do that on Level Zero",
                              "Use --gpu-pc-sampling there.");
  if (std::getenv(ring::kGpuPlanVariable) == nullptr)
    return tracer.report_loss(gpu::kNoPlanReason, gpu::kNoPlanRemedy);
  gpu::refuse_detail(tracer, "the Level Zero loader has no metrics", "Install a later libze1.");
}

void sample_module(ze_module_handle_t module, ze_context_handle_t context, ze_device_handle_t device) {
  if (!is_on) return;
  const Context* owner = context_of(context);
  const Device* described = device_of(device);
  SampledGpu* sampled = gpus.find_or_add(device);
  Module* known = modules.find_or_add(module);
  if (owner == nullptr || described == nullptr || sampled == nullptr || known == nullptr) return;
  if (!sampled->was_opened) {
    sampled->was_opened = true;
    sampled->key = described->key;
    sampled->streamer.open(owner->driver, device,
                           static_cast<uint32_t>(plan.number(ring::plan::kSampleCycles, kDefaultCycles)),
                           measurements);
  }
  *known = {sampled};
}

// Only by now has a module been linked.
void note_kernel_of(ze_module_handle_t module) {
  Module* known = modules.find(module);
  if (known == nullptr || known->gpu == nullptr || known->code != 0 || !known->gpu->streamer.is_open())
    return;
  read_stalls(false);  // those of a module that lay in the same place
  known->code = ring::gpu_link(ring::GpuSource::kLevelZero, ++last_code);
  const std::span<char> file = debug_file_of(module);
  if (known->gpu->functions.add(known->code, {file.data(), file.size()})) {
    store.load(known->code, {file.data(), file.size()});
  } else {
    tracer.report_loss(
        "a module's stalls were not sampled, because the driver does not say where its kernels lie",
        "Build it with -g, in the format zebin.");
  }
  std::free(file.data());
}

void read_stalls(bool is_final) {
  gpus.for_each([is_final](const void*, SampledGpu& sampled) {
    gpu::Vector<ring::GpuPcCount> counts;
    sampled.streamer.read(counts);
    if (measurements.wants_samples_of(0)) send(sampled, counts);
    counts.release();
    if (is_final) sampled.streamer.close();
  });
}

void forget_stalls() {
  gpus = {};
  modules = {};
}

void watch_sampled_modules() {
  if (is_on)
    watch<ze_module_destroy_params_t>("zeModuleDestroy", Recorded::kWithAllCalls, {before_module_goes});
}

}  // namespace wavelens::level_zero
