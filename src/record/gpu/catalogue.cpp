#include "record/gpu/catalogue.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "base/error.hpp"
#include "probes/gpu/counter_catalogue.hpp"
#include "record/gpu/kernel_filter.hpp"
#include "record/installation.hpp"

namespace wavelens::record {
namespace {

GpuCatalogue& catalogue_at(void* listener) {
  return *static_cast<GpuCatalogue*>(listener);
}

gpu::AskCatalogue catalogue_of(const std::string& probe) {
  const std::string path = probe_library(probe);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW);
  return reinterpret_cast<gpu::AskCatalogue>(library == nullptr ? nullptr
                                                                : dlsym(library, gpu::kCatalogueSymbol));
}

// With no chip in it, the last that was refused says why.
GpuCatalogue ask_probe(const char* probe, const Obstacle& if_missing, const std::string& chip,
                       const GpuDetailOptions& options) {
  const gpu::AskCatalogue ask = catalogue_of(probe);
  if (ask == nullptr) return {.refused = {if_missing}};
  GpuCatalogue catalogue;
  const std::string plan = gpu_plan(options, {});
  gpu::CatalogueQuestion question{
      chip.c_str(),
      plan.c_str(),
      options.counters.names.empty(),
      &catalogue,
      [](void* listener, const char* name, const char* unit, const char* description) {
        catalogue_at(listener).counters.push_back({name, unit, description});
      },
      [](void* listener, const char* cause, const char* remedy) {
        catalogue_at(listener).refused.push_back({cause, remedy});
      }};
  ask(&question);
  catalogue.chip = question.found_chip;
  catalogue.passes = question.passes;
  return catalogue;
}

}  // namespace

GpuCatalogue gpu_catalogue(const std::string& chip, const GpuDetailOptions& options) {
  const Obstacle no_cuda{"this wavelens was built without NVIDIA's counters",
                         "Build again with CUDA_HOME set to a toolkit of version 12.6 or later."};
  const Obstacle no_rocm{"this wavelens was built without AMD's counters",
                         "Build again with -DWAVELENS_ROCM=ON, and ROCm 7's headers or none."};
  const bool is_amds = chip.starts_with("gfx");
  GpuCatalogue catalogue = is_amds ? GpuCatalogue() : ask_probe("cuda", no_cuda, chip, options);
  if (is_amds || (chip.empty() && catalogue.chip.empty())) {
    GpuCatalogue amds = ask_probe("rocm", no_rocm, chip, options);
    if (is_amds || !amds.chip.empty() || access("/dev/kfd", F_OK) == 0) catalogue = std::move(amds);
  }
  if (catalogue.chip.empty()) throw Error(catalogue.refused.back().cause, catalogue.refused.back().remedy);
  return catalogue;
}

}  // namespace wavelens::record
