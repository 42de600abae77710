// Answers `wavelens list --gpu`.

#include <cstdio>

#include "probes/cuda/cupti_search.hpp"
#include "probes/cuda/detail/counter_set.hpp"
#include "probes/gpu/counter_catalogue.hpp"
#include "probes/gpu/measurements.hpp"

namespace wavelens::cuda {
namespace {

using gpu::CatalogueQuestion;
using gpu::Sentence;

void describe(const CatalogueQuestion& question, CUpti_Profiler_Host_Object* host, const char* name,
              bool is_whole) {
  const CounterFacts facts = facts_of(host, name);
  const char* suffix = is_whole || facts.suffix == nullptr ? "" : facts.suffix;
  question.add_counter(question.listener, Sentence("%s%s", name, suffix).text, facts.unit, facts.description);
}

Outcome describe_all(const CatalogueQuestion& question, CUpti_Profiler_Host_Object* host) {
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    auto all =
        WAVELENS_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, .pHostObject = host, .metricType = type);
    if (const Outcome asked = WAVELENS_CUPTI(cuptiProfilerHostGetBaseMetrics, &all); !asked) return asked;
    for (const char* name : std::span(all.ppMetricNames, all.numMetrics))
      describe(question, host, name, false);
  }
  return {};
}

Outcome describe_plan(CatalogueQuestion& question, const Chip& chip, const gpu::Plan& plan,
                      CUpti_Profiler_Host_Object* host) {
  CounterSet set;
  const Outcome chosen = set.choose(chip, plan, {question.listener, question.add_problem});
  for (const char* name : std::span(set.names(), set.size())) describe(question, host, name, true);
  question.passes = set.size() == 0 ? 0 : set.passes();
  set.release();
  return chosen;
}

void refuse_chip(const CatalogueQuestion& question) {
  auto all = WAVELENS_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params);
  Sentence chips("NVIDIA's are:");
  if (WAVELENS_CUPTI(cuptiProfilerHostGetSupportedChips, &all)) {
    for (const char* name : std::span(all.ppChipNames, all.numChips))
      chips = Sentence("%s %s", chips.text, name);
  }
  question.add_problem(question.listener, Sentence("CUPTI knows no chip called '%s'", question.chip).text,
                       chips.text);
}

Outcome identify_first(Chip& chip) {
  const auto initialise = WAVELENS_FUNCTION(driver_library, cuInit);
  if (initialise == nullptr || initialise(0) != CUDA_SUCCESS) return {"cuInit", CUPTI_ERROR_INVALID_DEVICE};
  return chip.identify(0);
}

void answer(CatalogueQuestion& question) {
  const Driver driver = open_driver();
  if (*question.chip == 0 && driver.library == nullptr) {
    return question.add_problem(question.listener, "there is no NVIDIA GPU here",
                                "Name a chip, as in --gpu=GH100.");
  }
  void* library = CuptiSearch(driver.library != nullptr ? driver.major_version : CUDA_VERSION / 1000).open();
  if (library == nullptr)
    return question.add_problem(question.listener, "no CUPTI library was found", kCuptiRemedy);
  use_libraries(library, driver.library);
  gpu::Plan plan;
  plan.read(question.plan);
  Chip chip{question.chip, plan.has(ring::plan::kInterval) ? CUPTI_PROFILER_TYPE_PM_SAMPLING
                                                           : CUPTI_PROFILER_TYPE_RANGE_PROFILER};
  Outcome outcome = *question.chip == 0 ? identify_first(chip) : Outcome();
  CUpti_Profiler_Host_Object* host = nullptr;
  if (outcome) outcome = chip.open(host);
  if (!outcome && !outcome.is_missing && *question.chip != 0) return refuse_chip(question);
  if (outcome)
    outcome = question.lists_all ? describe_all(question, host) : describe_plan(question, chip, plan, host);
  close_host(host);
  if (outcome) return void(std::snprintf(question.found_chip, sizeof question.found_chip, "%s", chip.name));
  question.add_problem(question.listener, Sentence("%s failed with %s", outcome.call, outcome.error()).text,
                       outcome.remedy());
}

}  // namespace
}  // namespace wavelens::cuda

extern "C" [[gnu::visibility("default")]] void wavelens_list_counters(
    wavelens::gpu::CatalogueQuestion* question) {
  wavelens::cuda::answer(*question);
}
