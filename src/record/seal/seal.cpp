#include "record/seal/seal.hpp"

#include <malloc.h>

#include <list>

#include "record/seal/module_sealing.hpp"

namespace wavelens::record {
namespace {

uint64_t count_samples(const Hits& hits) {
  uint64_t samples = 0;
  for (const auto& [id, module] : hits) samples += module.samples();
  return samples;
}

}  // namespace

Sealed seal(const std::string& recording, const Hits& hits, const SealOptions& options) {
  const uint64_t samples = count_samples(hits);
  std::list<ModuleSealing> modules;
  std::vector<ModuleSealing*> unfinished;
  for (const auto& [id, module] : hits) {
    if (modules.emplace_back(recording, module, options).prepare(samples))
      unfinished.push_back(&modules.back());
  }

  // Each child would inherit the heap that reading the names files has left free.
  if (options.in_background) malloc_trim(0);
  // Each child has threads of its own, and a few children keep the cores busy between their parallel parts.
  constexpr size_t kMaxProcesses = 8;
  const Isolation isolation =
      options.in_background ? Isolation{}
                            : Isolation{std::min(binary::available_cores(), kMaxProcesses), "reading names"};
  for (const binary::Sources sources : {binary::Sources::kDebugInfo, binary::Sources::kBinarySymbols}) {
    std::vector<IsolatedJob> jobs;
    jobs.reserve(unfinished.size());
    for (ModuleSealing* module : unfinished) jobs.push_back(module->job(sources, samples));
    run_isolated(jobs, isolation);
    std::erase_if(unfinished, [](const ModuleSealing* module) { return !module->job_crashed(); });
  }

  Sealed sealed;
  for (ModuleSealing& module : modules) module.finish(sealed);
  return sealed;
}

}  // namespace wavelens::record
