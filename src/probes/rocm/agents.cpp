#include "probes/rocm/agents.hpp"

#include "probes/gpu/containers.hpp"
#include "probes/gpu/occupancy.hpp"

namespace wavelens::rocm {
namespace {

constinit gpu::Vector<Gpu> gpus;  // it does not change after find_gpus
constinit std::atomic<Gpu*> current = nullptr;

bool is_hidden_from_hip(const rocprofiler_agent_v0_t& agent) {
  uint32_t visibility = kVisibleToHip;
  if (sdk.version >= kRocm64)
    std::memcpy(&visibility, reinterpret_cast<const char*>(&agent) + kAgentVisibilityOffset,
                sizeof visibility);
  return (visibility & kVisibleToHip) == 0;
}

// The SDK keeps its agents until it is unloaded.
rocprofiler_status_t add_gpus(rocprofiler_agent_version_t, const void** agents, size_t count, void*) {
  uint32_t visible = 0;
  for (const void* each : std::span(agents, count)) {
    const auto* agent = static_cast<const rocprofiler_agent_v0_t*>(each);
    if (agent->type != ROCPROFILER_AGENT_TYPE_GPU) continue;
    gpus.push({agent->id.handle, key_of(agent->domain, agent->location_id), agent,
               is_hidden_from_hip(*agent) ? Gpu::kHidden : visible++, false});
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

const Gpu* use(Gpu* device) {
  if (device == nullptr || current.load(std::memory_order_relaxed) == device) return device;
  current = device;
  if (__atomic_exchange_n(&device->is_described, true, __ATOMIC_RELAXED)) return device;
  note_gpu_use();
  const char* product = device->agent->product_name;
  const char* model = product != nullptr && *product != 0 ? product : device->agent->name;
  tracer.describe_device(device->key, model != nullptr ? model : "");
  return device;
}

// Targets are numbered major * 10000 + minor * 100 + stepping: gfx90a is 90010.
bool has_one_register_file(uint32_t target) {
  return target == 90010 || (target >= 90400 && target < 100000);
}

// An agent does not tell of its registers, so those go by its family. RDNA is taken to run waves of 32.
gpu::UnitLimits limits_of(const rocprofiler_agent_v0_t& agent) {
  const uint32_t target = agent.gfx_target_version;
  gpu::UnitLimits unit{.wave_size = agent.wave_front_size,
                       .waves = agent.max_waves_per_cu,
                       .partitions = agent.simd_per_cu,
                       .shared_bytes = int64_t{agent.lds_size_in_kb} * 1024,
                       .shared_granule = target == 90500 ? 1280 : 512};
  if (target < 100000) {
    unit.registers = has_one_register_file(target) ? 512 : 256;
    unit.register_granule = has_one_register_file(target) ? 8 : 4;
    unit.scalar_registers = 800;
    unit.scalar_granule = 16;
  } else {
    const bool has_more = target == 110000 || target == 110001 || target == 110501 || target / 100 == 1200;
    unit.registers = has_more ? 1536 : 1024;
    unit.register_granule = has_more ? 24 : target < 100300 ? 8 : 16;
  }
  return unit;
}

}  // namespace

bool find_gpus() {
  // The SDK refuses a size above its own, and a later header's is.
  constexpr size_t kSizeUsed = offsetof(rocprofiler_agent_v0_t, product_name) + sizeof(const char*);
  return succeeded(
      sdk.query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, add_gpus, kSizeUsed, nullptr));
}

std::span<const Gpu> all_gpus() {
  return {gpus.begin(), gpus.size()};
}

bool is_in_use(const Gpu& device) {
  return __atomic_load_n(&device.is_described, __ATOMIC_RELAXED);
}

const Gpu* use_gpu(rocprofiler_agent_id_t agent) {
  Gpu* found =
      std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& each) { return each.handle == agent.handle; });
  return found == gpus.end() ? nullptr : use(found);
}

const Gpu* use_gpu_at(gpu::DeviceKey key) {
  Gpu* found = std::find_if(gpus.begin(), gpus.end(), [&](const Gpu& each) { return each.key == key; });
  return found == gpus.end() ? nullptr : use(found);
}

const Gpu* use_current_gpu() {
  if (const Gpu* device = current) return device;
  Gpu* first = std::find_if(gpus.begin(), gpus.end(), [](const Gpu& each) { return each.ordinal == 0; });
  return first == gpus.end() ? nullptr : use(first);
}

void complete_launch(gpu::Launch& launch, const Registers& registers, const Gpu& device) {
  constexpr uint32_t kFirstUnknownFamily = 120500;
  const uint32_t target = device.agent->gfx_target_version;
  if (registers.vector < 0) return;
  launch.registers = registers.vector + (has_one_register_file(target) ? registers.accumulation : 0);
  launch.scalar_registers = registers.scalar;
  if (target < kFirstUnknownFamily)
    launch.occupancy_percent = occupancy_percent(launch, limits_of(*device.agent));
}

}  // namespace wavelens::rocm
