// Answers `wavelens list --gpu`. The SDK knows its agents and their counters without being started.

#include <dlfcn.h>

#include <cstdio>

#include "probes/gpu/counter_catalogue.hpp"
#include "probes/rocm/agents.hpp"
#include "probes/rocm/detail/counter_set.hpp"

namespace wavelens::rocm {
namespace {

using gpu::CatalogueQuestion;
using gpu::Sentence;

bool load_sdk() {
  const char* root = std::getenv("ROCM_PATH");
  void* library = dlopen("librocprofiler-sdk.so.1", RTLD_LAZY);
  for (const char* folder : {root, "/opt/rocm"}) {
    if (library == nullptr && folder != nullptr && *folder != 0)
      library = dlopen(Sentence("%s/lib/librocprofiler-sdk.so.1", folder).text, RTLD_LAZY);
  }
  const void* code = library == nullptr ? nullptr : dlsym(library, "rocprofiler_flush_buffer");
  sdk.version = kRocm70;  // as that name implies
  return code != nullptr && sdk.load(code) && services.load();
}

const Gpu* find_chip(std::string_view chip) {
  if (!find_gpus()) return nullptr;
  for (const Gpu& device : all_gpus()) {
    if (chip.empty() ? device.ordinal == 0 : chip == device.agent->name) return &device;
  }
  return nullptr;
}

void describe(const CatalogueQuestion& question, const CounterInfo& info) {
  question.add_counter(question.listener, info.name, "", info.description != nullptr ? info.description : "");
}

void describe_all(const CatalogueQuestion& question, const rocprofiler_agent_v0_t& agent) {
  gpu::Vector<CounterInfo> all;
  if (const rocprofiler_status_t status = list_counters(agent, all); !succeeded(status)) {
    question.add_problem(
        question.listener,
        Sentence("rocprofiler-sdk lists no counters for %s: %s", agent.name, services.words_for(status)).text,
        "Use a later ROCm.");
  }
  for (const CounterInfo& info : all) describe(question, info);
  all.release();
}

void describe_plan(CatalogueQuestion& question, const rocprofiler_agent_v0_t& agent) {
  gpu::Plan plan;
  plan.read(question.plan);
  CounterSet set;
  set.choose(agent, plan, {question.listener, question.add_problem});
  for (const CounterSet::Counter& counter : set.counters()) describe(question, counter.info);
  question.passes = set.passes();
}

void answer(CatalogueQuestion& question) {
  if (!load_sdk()) {
    return question.add_problem(question.listener, "the rocprofiler-sdk of ROCm 7 was not found",
                                "Install it, or set ROCM_PATH.");
  }
  const Gpu* device = find_chip(question.chip);
  if (device == nullptr) {
    return question.add_problem(
        question.listener,
        Sentence("there is no %s here", *question.chip != 0 ? question.chip : "AMD GPU").text,
        "AMD's counters can be listed only on a machine that has the GPU.");
  }
  question.lists_all ? describe_all(question, *device->agent) : describe_plan(question, *device->agent);
  std::snprintf(question.found_chip, sizeof question.found_chip, "%s", device->agent->name);
}

}  // namespace
}  // namespace wavelens::rocm

extern "C" [[gnu::visibility("default")]] void wavelens_list_counters(
    wavelens::gpu::CatalogueQuestion* question) {
  wavelens::rocm::answer(*question);
}
