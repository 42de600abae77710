// Each sample names its dispatch's correlation, so kernels need not run one at a time.

#include <bit>
#include <tuple>
#include <utility>

#include "probes/gpu/containers.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/detail/code.hpp"

namespace wavelens::rocm {
namespace {

using Configuration = rocprofiler_pc_sampling_configuration_t;
using gpu::Sentence;

constexpr size_t kBufferBytes = size_t{8} << 20;
// Every compute unit is sampled this often, and each sample is a record of about 100 bytes.
constexpr uint64_t kDefaultCycles = uint64_t{1} << 20;
constexpr uint64_t kCyclesPerMicrosecond = 1024;  // host-trap's unit is time

// By the SDK's number for why a wave did not issue.
constexpr const char* kReasons[] = {
    "none",         "no_instruction_available", "alu_dependency",       "waitcnt",    "internal_instruction",
    "barrier_wait", "arbiter_not_win",          "arbiter_win_ex_stall", "other_wait", "sleep_wait"};

constinit rocprofiler_buffer_id_t buffer{};
constinit uint64_t dropped_so_far = 0;
// Only the buffer's callback uses these. Each is defined when first needed.
constinit uint32_t reason_terms[std::size(kReasons)] = {};
constinit uint32_t issued_term = 0;

struct Sample {
  uint64_t correlation;
  uint64_t code;
  uint64_t address;
  uint32_t reason;

  auto key() const { return std::tie(correlation, code, address, reason); }
};

uint32_t term_of(const rocprofiler_pc_sampling_record_stochastic_v0_t& record) {
  const size_t told = record.snapshot.reason_not_issued;
  const size_t reason = told < std::size(kReasons) ? told : 0;
  uint32_t& term = record.wave_issued != 0 ? issued_term : reason_terms[reason];
  if (term == 0)
    term = measurements.define_term(record.wave_issued != 0 ? ring::kIssuedTerm : kReasons[reason]);
  return term;
}

template <class Record>
Sample sample_of(const Record& record, uint32_t reason) {
  const auto cause = std::bit_cast<Cause>(record.correlation_id.external.value);
  return {cause.correlation(record.correlation_id.internal), record.pc.code_object_id,
          record.pc.code_object_offset, reason};
}

// They are sorted, and have one launch and code object.
void send_group(std::span<const Sample> samples) {
  const Sample& first = samples.front();
  const Gpu* device = gpu_with_code(first.code);
  if (device == nullptr) device = use_current_gpu();
  if (device == nullptr || !measurements.wants_samples_of(first.correlation)) return;
  send_code_once(first.code);
  ring::GpuPcCount counts[256];
  size_t used = 0;
  const auto send = [&] {
    measurements.add_samples(first.correlation, device->key, first.code, {},
                             {counts, std::exchange(used, 0)});
  };
  for (const Sample& sample : samples) {
    if (used == 0 || counts[used - 1].offset != sample.address || counts[used - 1].reason != sample.reason) {
      if (used == std::size(counts)) send();
      counts[used++] = {sample.address, sample.reason, 0};
    }
    ++counts[used - 1].count;
  }
  send();
}

void send_all(gpu::Vector<Sample>& samples) {
  std::sort(samples.begin(), samples.end(),
            [](const Sample& left, const Sample& right) { return left.key() < right.key(); });
  for (const Sample* first = samples.begin(); first != samples.end();) {
    const Sample* last =
        std::find_if(first, static_cast<const Sample*>(samples.end()), [&](const Sample& each) {
          return each.correlation != first->correlation || each.code != first->code;
        });
    send_group({first, last});
    first = last;
  }
}

// On the SDK's thread. It gives the count of drops since the start.
void on_samples(rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_record_header_t** headers,
                size_t count, void*, uint64_t dropped) {
  if (!is_ready()) return;
  uint64_t lost = dropped > dropped_so_far ? dropped - std::exchange(dropped_so_far, dropped) : 0;
  uint64_t invalid = 0;
  gpu::Vector<Sample> samples;
  for (const rocprofiler_record_header_t* header : std::span(headers, count)) {
    if (header->category != ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING) continue;
    if (header->kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE) {
      const auto& record =
          *static_cast<const rocprofiler_pc_sampling_record_host_trap_v0_t*>(header->payload);
      lost += samples.push(sample_of(record, 0)) ? 0 : 1;
    } else if (header->kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE) {
      const auto& record =
          *static_cast<const rocprofiler_pc_sampling_record_stochastic_v0_t*>(header->payload);
      lost += samples.push(sample_of(record, term_of(record))) ? 0 : 1;
    } else {
      ++invalid;
    }
  }
  send_all(samples);
  samples.release();
  if (lost != 0)
    tracer.report_loss("PC samples were dropped for want of room", "Raise --gpu-sample-cycles.", lost);
  if (invalid != 0)
    tracer.report_loss("PC samples were left out, because the GPU marked them as invalid",
                       "A few are usual. If there are many, use --gpu-pc-sampling=host-trap.", invalid);
}

// While another process samples the GPU, its configuration is the only one on offer.
rocprofiler_status_t choose(const Configuration* offers, size_t count, void* data) {
  auto& chosen = *static_cast<Configuration*>(data);
  for (const Configuration& offer : std::span(offers, count)) {
    const bool is_stochastic = offer.method == ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC;
    if (plan.has(is_stochastic ? ring::plan::kHostTrap : ring::plan::kStochastic)) continue;
    if (is_stochastic || chosen.max_interval == 0) chosen = offer;
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

uint64_t interval_for(const Configuration& offer) {
  const uint64_t cycles = plan.number(ring::plan::kSampleCycles, kDefaultCycles);
  const uint64_t wanted =
      offer.unit == ROCPROFILER_PC_SAMPLING_UNIT_TIME ? cycles / kCyclesPerMicrosecond : cycles;
  return std::min<uint64_t>(std::max<uint64_t>(wanted, offer.min_interval), offer.max_interval);
}

void sample_gpu(const Gpu& device) {
  const Sentence loss("the kernels of %s were not sampled", device.agent->name);
  rocprofiler_status_t status = ROCPROFILER_STATUS_SUCCESS;
  // Another process may choose first, between the question and our choice.
  for (int attempt = 0; attempt < 3; ++attempt) {
    Configuration offer{};
    status = services.query_pc_sampling_agent_configurations({device.handle}, choose, &offer);
    if (!succeeded(status)) break;
    if (offer.max_interval == 0) {
      return tracer.report_loss(
          Sentence("%s, because it does not offer that kind of sampling", loss.text).text,
          "Host-trap needs an MI200 or later, and stochastic an MI300 or later.");
    }
    status = services.configure_pc_sampling_service(sdk.work, {device.handle}, offer.method, offer.unit,
                                                    interval_for(offer), buffer, 0);
    if (succeeded(status)) break;
  }
  check(status, loss.text, "It needs a recent amdgpu driver, and no debugger or other profiler on the GPU.");
}

}  // namespace

// The variable is the user's consent to a risk, so it is not ours to set.
Detail set_up_pc_sampling() {
  if (std::getenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED") == nullptr) {
    gpu::refuse_detail(tracer, "AMD keeps it off as a beta that may hang the machine",
                       "To accept that, set ROCPROFILER_PC_SAMPLING_BETA_ENABLED=1.");
    return {};
  }
  // A flush reaches the GPU's own buffers only through a buffer of the context that samples.
  if (!check(sdk.create_buffer(sdk.work, kBufferBytes, kBufferBytes / 2, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                               on_samples, nullptr, &buffer),
             "no kernel was sampled", kAccessRemedy))
    return {};
  for (const Gpu& device : all_gpus()) {
    if (device.ordinal != Gpu::kHidden) sample_gpu(device);
  }
  return {.on_code_object = follow_code_object, .flush = [] { sdk.flush_buffer(buffer); }};
}

}  // namespace wavelens::rocm
