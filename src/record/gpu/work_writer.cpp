#include "record/gpu/work_writer.hpp"

#include <fmt/core.h>

#include "binary/demangle.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::record {
namespace {

namespace category = format::category;
namespace value = format::span_value;
using ring::WorkKind;

// In the order of the enumerations in gpu_records.hpp.
constexpr std::string_view kCategories[] = {category::kKernel,    category::kCopy,     category::kMemset,
                                            category::kCopy,      category::kGpuAlloc, category::kGpuFree,
                                            category::kCodeObject};
constexpr std::string_view kValueNames[] = {
    value::kGrid[0],     value::kGrid[1],      value::kGrid[2],          value::kBlock[0],
    value::kBlock[1],    value::kBlock[2],     value::kRegisters,        value::kScalarRegisters,
    value::kSharedBytes, value::kScratchBytes, value::kOccupancyPercent, value::kPageable};
constexpr std::string_view kMemoryNames[] = {"device", "pinned", "managed", "scratch"};
constexpr std::string_view kQueueWords[] = {"stream", "queue", "OpenCL queue", "Level Zero queue"};
static_assert(std::size(kCategories) == static_cast<size_t>(WorkKind::kCount));
static_assert(std::size(kValueNames) == static_cast<size_t>(ring::GpuValueName::kCount));
static_assert(std::size(kMemoryNames) == static_cast<size_t>(ring::MemoryKind::kCount));
static_assert(std::size(kQueueWords) == static_cast<size_t>(ring::GpuSource::kCount));

constexpr uint64_t kQueueKeys = uint64_t{1} << 63;
constexpr uint64_t kDeviceKeys = uint64_t{1} << 62;

}  // namespace

bool GpuWorkWriter::admits_kernel(GpuName& name) {
  const KernelFilter& filter = out_.run.options.kernels;
  if (filter.is_empty()) return true;
  if (name.verdict == GpuName::Verdict::kNotAsked) {
    name.verdict = filter.admits_name(binary::demangle(name.text)) ? GpuName::Verdict::kAdmitted
                                                                   : GpuName::Verdict::kLeftOut;
  }
  const bool is_admitted =
      name.verdict == GpuName::Verdict::kAdmitted && filter.admits_launch(++name.launches);
  left_out_ += is_admitted ? 0 : 1;
  return is_admitted;
}

void GpuWorkWriter::write_migrations(bool is_last) {
  std::erase_if(migrations_, [&](Migration& migration) {
    if (migration.work.link == 0) migration.work.link = allocator_of(migration.work);
    if (migration.work.link == 0 && !is_last && !std::exchange(migration.has_waited, true)) return false;
    write_timed(migration.work, *migration.name, {}, 0);
    return true;
  });
}

void GpuWorkWriter::before_batch(bool is_last) {
  write_migrations(is_last);
  if (left_out_ == 0) return;
  builder_.add_loss(
      {std::string(format::kKernelFilterLosses),
       "kernels were left out by --kernels, --exclude-kernels or --launches, so their time shows as idle",
       "Record without those options to see all of a device's time.", std::exchange(left_out_, 0)});
}

void GpuWorkWriter::describe_device(ring::DeviceKey device, std::string_view model) {
  out_.run.gpu_devices.describe(device, model);
  device_track(device);
}

void GpuWorkWriter::write(const ring::GpuWork& work, GpuName& name, std::string_view values, KeptPath path) {
  switch (work.kind) {
    case WorkKind::kAllocate:
      return allocate(work);
    case WorkKind::kFree:
      return release(work);
    case WorkKind::kMigration:
      return migrations_.push_back({work, &name, false});
    case WorkKind::kCodeObject:
      if (!work.is_in_pause) write_span(work, device_track(work.device), name.in(builder_));
      return;
    default:
      return write_timed(work, name, values, path);
  }
}

void GpuWorkWriter::write_span(const ring::GpuWork& work, uint32_t track, format::StringId name,
                               KeptPath path) {
  const auto kind = static_cast<size_t>(work.kind);
  builder_.batch().spans.push_back(
      {track, work.start_ticks, work.duration_ns,
       categories_[kind].get(builder_, [&] { return builder_.string(kCategories[kind]); }), name, work.bytes,
       out_.paths.store_kept(path), 0, work.link});
}

void GpuWorkWriter::write_timed(const ring::GpuWork& work, GpuName& name, std::string_view values,
                                KeptPath path) {
  const auto span = static_cast<uint32_t>(builder_.batch().spans.size());
  write_span(work, queue_track(work), name.in(builder_), path);
  for (ring::GpuValue each{}; take_value(values, each);) {
    const auto which = static_cast<size_t>(each.name);
    if (which >= std::size(kValueNames)) continue;
    const format::StringId id =
        value_names_[which].get(builder_, [&] { return builder_.string(kValueNames[which]); });
    builder_.batch().span_values.push_back({span, id, each.value});
  }
  if (work.kind == WorkKind::kMigration) add_flag(value::kMigration);
  if (work.kind == WorkKind::kKernel && name.is_communication) add_flag(value::kCommunication);
  if (work.graph_node != 0) add_flag(value::kFromGraph);
}

void GpuWorkWriter::add_flag(std::string_view name) {
  format::Batch& batch = builder_.batch();
  batch.span_values.push_back({static_cast<uint32_t>(batch.spans.size() - 1), builder_.string(name), 1});
}

// An address that is still in use was freed unseen, as when its context was destroyed.
void GpuWorkWriter::allocate(const ring::GpuWork& work) {
  if (work.bytes < 0) return;
  ring::GpuWork unseen = work;
  unseen.is_in_pause = true;
  release(unseen);
  const Address start{work.source, work.address};
  const Block& block = blocks_[start] = {work.bytes, work.link, work.device, work.memory};
  if (work.memory == ring::MemoryKind::kManaged) {
    const Address end{work.source, std::max(work.address, work.address + work.bytes)};
    managed_.erase(managed_.lower_bound(start), managed_.lower_bound(end));
    managed_[start] = block;
  }
  write_memory_change(work, work.bytes);
}

void GpuWorkWriter::release(ring::GpuWork work) {
  const auto node = blocks_.extract({work.source, work.address});
  if (node.empty()) return;
  const Block& block = node.mapped();
  work.bytes = block.bytes;
  work.device = block.device;
  work.memory = block.kind;
  write_memory_change(work, -block.bytes);
}

void GpuWorkWriter::write_memory_change(const ring::GpuWork& work, int64_t change) {
  const bool counts = work.memory != ring::MemoryKind::kPinned;
  const int64_t in_use = bytes_in_use_[work.device] += counts ? change : 0;
  if (work.is_in_pause) return;
  const uint32_t track = device_track(work.device);
  write_span(work, track, builder_.string(kMemoryNames[static_cast<size_t>(work.memory)]));
  if (!counts) return;
  builder_.batch().counters.push_back({track, builder_.string(format::counter::kGpuAllocatedBytes),
                                       work.start_ticks, static_cast<double>(in_use)});
}

uint64_t GpuWorkWriter::allocator_of(const ring::GpuWork& work) const {
  auto block = managed_.upper_bound({work.source, work.address});
  if (block == managed_.begin()) return 0;
  const auto& [source, start] = (--block)->first;
  const bool holds_it =
      source == work.source && work.address - start < static_cast<uint64_t>(block->second.bytes);
  return holds_it ? block->second.link : 0;
}

uint32_t GpuWorkWriter::queue_track(const ring::GpuWork& work) {
  const bool is_migration = work.kind == WorkKind::kMigration;
  const uint32_t queue = is_migration ? UINT32_MAX : work.queue;
  return queue_tracks_[{work.device, work.source, queue}].get(builder_, [&] {
    const int32_t device = out_.run.gpu_devices.number_of(work.device);
    const auto source = static_cast<uint64_t>(work.source);
    const std::string name = is_migration ? fmt::format("GPU {} migrations", device)
                                          : fmt::format("GPU {} {} {}", device, kQueueWords[source], queue);
    device_track(work.device);
    return builder_.track({kQueueKeys | source << 56 | uint64_t{static_cast<uint32_t>(device)} << 32 | queue,
                           format::TrackKind::kGpuQueue, name, 0, device});
  });
}

uint32_t GpuWorkWriter::device_track(ring::DeviceKey device) {
  GpuDevices& devices = out_.run.gpu_devices;
  const int32_t number = devices.number_of(device);
  return builder_.track({kDeviceKeys | static_cast<uint32_t>(number), format::TrackKind::kDevice,
                         devices.name_of(device), 0, number});
}

}  // namespace wavelens::record
