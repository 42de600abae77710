#include "probes/rocm/detail/counter_set.hpp"

#include <cstdio>

namespace wavelens::rocm {
namespace {

using gpu::Sentence;

rocprofiler_status_t add_infos(rocprofiler_agent_id_t, rocprofiler_counter_id_t* ids, size_t count,
                               void* all) {
  for (const rocprofiler_counter_id_t id : std::span(ids, count)) {
    CounterInfo info{};
    if (succeeded(services.query_counter_info(id, ROCPROFILER_COUNTER_INFO_VERSION_0, &info)) &&
        info.name != nullptr)
      static_cast<gpu::Vector<CounterInfo>*>(all)->push(info);
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

const char* remedy_for_unknown(const char* name) {
  return std::strchr(name, '[') != nullptr ? "Leave out the index: a counter is summed over its instances."
                                           : "See those that it has with: wavelens list --gpu";
}

}  // namespace

rocprofiler_status_t list_counters(const rocprofiler_agent_v0_t& agent, gpu::Vector<CounterInfo>& all) {
  return services.iterate_agent_supported_counters(agent.id, add_infos, &all);
}

void CounterSet::choose(const rocprofiler_agent_v0_t& agent, const gpu::Plan& plan,
                        const Listener& listener) {
  agent_ = &agent;
  const auto refuse = [&](const char* name, const char* why, const char* remedy) {
    listener.add_problem(listener.self, Sentence("%s was not counted, because %s", name, why).text, remedy);
  };
  gpu::Vector<CounterInfo> all;
  const rocprofiler_status_t listed = list_counters(agent, all);
  const auto want = [&](const char* name, bool is_named) {
    const CounterInfo* found = std::find_if(
        all.begin(), all.end(), [&](const CounterInfo& each) { return std::strcmp(each.name, name) == 0; });
    if (found == all.end()) {
      if (is_named)
        refuse(name, Sentence("%s has no such counter", agent.name).text, remedy_for_unknown(name));
    } else if (const rocprofiler_status_t status = add(*found); !succeeded(status)) {
      refuse(name, Sentence("rocprofiler-sdk said: %s", services.words_for(status)).text,
             "If it is derived, ask for the counters that it is worked out from.");
    }
  };
  plan.for_each(ring::plan::kCounter, [&](const char* name) { want(name, true); });
  plan.for_each(ring::kGpuSourceNames[static_cast<size_t>(ring::GpuSource::kRocm)],
                [&](const char* name) { want(name, false); });
  all.release();
  if (!counters_.empty() || (succeeded(listed) && plan.has(ring::plan::kCounter))) return;
  refuse(agent.name,
         succeeded(listed) ? "it has none of the overview's counters"
                           : Sentence("rocprofiler-sdk said: %s", services.words_for(listed)).text,
         "See what it has with 'wavelens list --gpu', or use a later ROCm.");
}

// Only the SDK knows what fits, so each counter goes into the first pass that it accepts.
rocprofiler_status_t CounterSet::add(const CounterInfo& info) {
  for (const Counter& each : counters_) {
    if (each.info.id.handle == info.id.handle) return ROCPROFILER_STATUS_SUCCESS;
  }
  for (uint32_t pass = 0; pass < passes(); ++pass) {
    if (succeeded(add_to_pass(info, pass))) return ROCPROFILER_STATUS_SUCCESS;
  }
  if (!configs_.push({})) return ROCPROFILER_STATUS_ERROR;
  const rocprofiler_status_t status = add_to_pass(info, passes() - 1);
  if (!succeeded(status)) configs_.erase(configs_.end() - 1, configs_.end());
  return status;
}

// Given a configuration, the SDK makes another that has its counters too.
rocprofiler_status_t CounterSet::add_to_pass(const CounterInfo& info, uint32_t pass) {
  rocprofiler_counter_config_id_t& config = configs_.begin()[pass];
  rocprofiler_counter_config_id_t larger = config;
  rocprofiler_counter_id_t id = info.id;
  const rocprofiler_status_t status = services.create_counter_config(agent_->id, &id, 1, &larger);
  if (!succeeded(status)) return status;
  if (config.handle != 0) services.destroy_counter_config(config);
  config = larger;
  counters_.push({info, pass, 0});
  return status;
}

void CounterSet::define_terms(gpu::Measurements& out) {
  for (Counter& counter : counters_) counter.term = out.define_term(counter.info.name);
}

// A counter's instances come one after another.
gpu::Vector<ring::GpuCounterValue> CounterSet::sum(
    std::span<const rocprofiler_counter_record_t> records) const {
  gpu::Vector<ring::GpuCounterValue> values;
  const Counter* counter = counters_.end();
  for (const rocprofiler_counter_record_t& record : records) {
    rocprofiler_counter_id_t id{};
    if (!succeeded(services.query_record_counter_id(record.id, &id))) continue;
    const auto has_id = [&](const Counter& each) { return each.info.id.handle == id.handle; };
    if (counter == counters_.end() || !has_id(*counter)) {
      counter = std::find_if(counters_.begin(), counters_.end(), has_id);
      if (counter == counters_.end() || !values.push({counter->term, 0})) {
        counter = counters_.end();
        continue;
      }
    }
    values.back().value += record.counter_value;
  }
  return values;
}

ring::GpuPass CounterSet::describe(int64_t counted_ns) const {
  ring::GpuPass pass{counted_ns, passes(), agent_->max_waves_per_cu};
  std::snprintf(pass.target, sizeof pass.target, "%s", agent_->name);
  return pass;
}

}  // namespace wavelens::rocm
