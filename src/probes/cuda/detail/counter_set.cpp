#include "probes/cuda/detail/counter_set.hpp"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <utility>

#include "format/gpu_records.hpp"
#include "probes/gpu/measurements.hpp"

namespace wavelens::cuda {
namespace {

using gpu::Sentence;

bool has_suffix(CUpti_Profiler_Host_Object* host, const char* base, std::string_view suffix) {
  auto about = WAVELENS_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, .pHostObject = host,
                               .pMetricName = base);
  if (!WAVELENS_CUPTI(cuptiProfilerHostGetMetricProperties, &about)) return false;
  auto all = WAVELENS_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params, .pHostObject = host,
                             .metricType = about.metricType, .pMetricName = base);
  return WAVELENS_CUPTI(cuptiProfilerHostGetSubMetrics, &all) &&
         std::count(all.ppSubMetrics, all.ppSubMetrics + all.numOfSubmetrics, suffix) != 0;
}

}  // namespace

Outcome Bytes::allocate(size_t new_size) {
  release();
  data = static_cast<uint8_t*>(std::calloc(std::max<size_t>(new_size, 1), 1));
  size = data != nullptr ? new_size : 0;
  return data != nullptr ? Outcome() : kNoMemory;
}

void Bytes::release() {
  std::free(data);
  *this = {};
}

Outcome Chip::identify(uint32_t ordinal) {
  auto nothing = WAVELENS_PARAMS(CUpti_Profiler_Initialize_Params);
  if (const Outcome begun = WAVELENS_CUPTI(cuptiProfilerInitialize, &nothing); !begun) return begun;
  auto which = WAVELENS_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = ordinal);
  const Outcome asked = WAVELENS_CUPTI(cuptiDeviceGetChipName, &which);
  name = which.pChipName;
  return asked;
}

Outcome Chip::open(CUpti_Profiler_Host_Object*& host) const {
  close_host(host);
  auto which = WAVELENS_PARAMS(CUpti_Profiler_Host_Initialize_Params, .profilerType = use, .pChipName = name,
                               .pCounterAvailabilityImage = availability.data);
  const Outcome opened = WAVELENS_CUPTI(cuptiProfilerHostInitialize, &which);
  host = opened ? which.pHostObject : nullptr;
  return opened;
}

void close_host(CUpti_Profiler_Host_Object*& host) {
  auto which = WAVELENS_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
  if (host != nullptr) WAVELENS_CUPTI(cuptiProfilerHostDeinitialize, &which);
  host = nullptr;
}

CounterFacts facts_of(CUpti_Profiler_Host_Object* host, const char* name) {
  auto about = WAVELENS_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, .pHostObject = host,
                               .pMetricName = name);
  if (!WAVELENS_CUPTI(cuptiProfilerHostGetMetricProperties, &about)) return {};
  const char* suffix = about.metricType == CUPTI_METRIC_TYPE_COUNTER ? ".sum"
                       : about.metricType == CUPTI_METRIC_TYPE_THROUGHPUT
                           ? ".avg.pct_of_peak_sustained_elapsed"
                       : has_suffix(host, name, ".pct") ? ".pct"
                                                        : ".ratio";
  return {suffix, about.pDimUnit != nullptr ? about.pDimUnit : "",
          about.pDescription != nullptr ? about.pDescription : ""};
}

// A suffix begins at the first dot after the unit's "__". Dots before that are of a group's name.
bool CounterSet::add_if_known(const char* name) {
  const char* unit_end = std::strstr(name, "__");
  const char* dot = std::strchr(unit_end != nullptr ? unit_end : name, '.');
  const Sentence base("%.*s", static_cast<int>(dot != nullptr ? dot - name : std::strlen(name)), name);
  const char* usual = facts_of(host_, base.text).suffix;
  if (usual == nullptr || (dot != nullptr && !has_suffix(host_, base.text, dot))) return false;
  const Sentence whole("%s%s", base.text, dot != nullptr ? dot : usual);
  if (std::count(names_.begin(), names_.end(), std::string_view(whole.text)) != 0) return true;
  const char* copy = strdup(whole.text);
  return copy != nullptr && names_.push(copy);
}

// Counters share passes only if they are added in one call, and a host that has refused one refuses all.
Outcome CounterSet::configure(const Chip& chip) {
  if (const Outcome opened = chip.open(host_); !opened) return opened;
  auto which = WAVELENS_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host_,
                               .ppMetricNames = names(), .numMetrics = size());
  if (const Outcome added = WAVELENS_CUPTI(cuptiProfilerHostConfigAddMetrics, &which); !added) return added;
  auto room = WAVELENS_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host_);
  if (const Outcome asked = WAVELENS_CUPTI(cuptiProfilerHostGetConfigImageSize, &room); !asked) return asked;
  if (!configuration_.allocate(room.configImageSize)) return kNoMemory;
  auto image = WAVELENS_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host_,
                               .configImageSize = configuration_.size, .pConfigImage = configuration_.data);
  if (const Outcome made = WAVELENS_CUPTI(cuptiProfilerHostGetConfigImage, &image); !made) return made;
  auto count = WAVELENS_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params,
                               .configImageSize = configuration_.size, .pConfigImage = configuration_.data);
  const Outcome counted = WAVELENS_CUPTI(cuptiProfilerHostGetNumOfPasses, &count);
  passes_ = count.numOfPasses;
  return counted;
}

Outcome CounterSet::keep_those_that_fit(const Chip& chip, const Objector& objector) {
  gpu::Vector<const char*> wanted = std::exchange(names_, {});
  for (const char* name : wanted) {
    if (!names_.push(name)) return kNoMemory;
    const Outcome outcome = configure(chip);
    if (outcome && (chip.use != CUPTI_PROFILER_TYPE_PM_SAMPLING || passes_ == 1)) continue;
    names_.erase(names_.end() - 1, names_.end());
    if (outcome) {
      objector.object(
          objector.listener,
          Sentence("%s is not counted, because over time there is only one pass, and it does not fit in that",
                   name)
              .text,
          "Name it first or alone, or count it for each kernel: leave out --gpu-counter-interval.");
    } else {
      objector.object(
          objector.listener,
          Sentence("%s is not counted, because %s refused it with %s", name, outcome.call, outcome.error())
              .text,
          "It may be closed to a MIG slice or a virtual GPU: count on a whole GPU, or choose another.");
    }
  }
  wanted.release();
  return names_.empty() ? Outcome() : configure(chip);
}

Outcome CounterSet::choose(const Chip& chip, const gpu::Plan& plan, const Objector& objector) {
  if (const Outcome opened = chip.open(host_); !opened) return opened;
  const bool is_over_time = chip.use == CUPTI_PROFILER_TYPE_PM_SAMPLING;
  if (!is_over_time) add_if_known("gpu__time_duration.sum");
  plan.for_each(ring::plan::kCounter, [&](const char* name) {
    if (add_if_known(name)) return;
    objector.object(objector.listener,
                    Sentence("%s is not counted, because %s has no such counter%s", name, chip.name,
                             is_over_time ? " that can be read over time" : "")
                        .text,
                    Sentence("See what it has with: wavelens list --gpu=%s%s TEXT", chip.name,
                             is_over_time ? " --over-time" : "")
                        .text);
  });
  plan.for_each(ring::kGpuSourceNames[static_cast<size_t>(ring::GpuSource::kCuda)],
                [&](const char* name) { add_if_known(name); });
  if (names_.empty()) return {};
  Outcome outcome = configure(chip);
  if (!outcome || (is_over_time && passes_ != 1)) outcome = keep_those_that_fit(chip, objector);
  while (outcome && values_.size() < size()) {
    if (!values_.push(0)) return kNoMemory;
  }
  return outcome;
}

void CounterSet::release() {
  close_host(host_);
  for (const char* name : names_) std::free(const_cast<char*>(name));
  names_.release();
  values_.release();
  configuration_.release();
}

Outcome CounterSet::evaluate(const Bytes& readings, size_t index) {
  auto which = WAVELENS_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host_,
                               .pCounterDataImage = readings.data, .counterDataImageSize = readings.size,
                               .rangeIndex = index, .ppMetricNames = names(), .numMetrics = size(),
                               .pMetricValues = values_.begin());
  return WAVELENS_CUPTI(cuptiProfilerHostEvaluateToGpuValues, &which);
}

}  // namespace wavelens::cuda
