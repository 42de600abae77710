#include "import/perfetto/gpu_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "format/gpu_names.hpp"
#include "import/perfetto/tracks.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers::pftrace {
namespace {

using Type = Annotation::Type;

// The annotations of a kernel that are not a hardware counter's value.
constexpr std::string_view kKnownAnnotations[] = {"begin_ns",
                                                  "end_ns",
                                                  "delta_ns",
                                                  "kind",
                                                  "operation",
                                                  "agent",
                                                  "node_id",
                                                  "device",
                                                  "corr_id",
                                                  "stack_id",
                                                  "queue",
                                                  "tid",
                                                  "kernel_id",
                                                  "dispatch_id",
                                                  "stream_id",
                                                  "stream_ID",
                                                  "workgroup_size",
                                                  "grid_size",
                                                  "private_segment_size",
                                                  "group_segment_size",
                                                  "Scratch_Size",
                                                  "LDS_Block_Size",
                                                  "VGPR_Count",
                                                  "Accum_VGPR_Count",
                                                  "SGPR_Count"};

// Either "(8,8,1)", or only the product.
std::array<int64_t, 3> sizes_of(const Annotation* sizes) {
  std::array<int64_t, 3> numbers{amd::kUntold, amd::kUntold, amd::kUntold};
  if (sizes == nullptr) return numbers;
  if (sizes->type != Type::kText) return {sizes->integer, amd::kUntold, amd::kUntold};
  const std::vector<std::string_view> parts = split(sizes->text.substr(0, 100), ',');
  for (size_t axis = 0; axis < std::min(parts.size(), numbers.size()); ++axis) {
    if (const std::optional<uint32_t> number = first_number(parts[axis])) numbers[axis] = *number;
  }
  return numbers;
}

// Omnitrace has one category for all that a GPU does.
std::string_view category_of(const TrackEvent& work, const Annotation* operation) {
  if (work.category.ends_with("kernel_dispatch")) return format::category::kKernel;
  if (work.category != "device_hip") return format::category::kCopy;
  const std::string_view told = operation == nullptr ? "" : operation->text;
  if (work.name == "FillBuffer" || work.name == "FillImage") return format::category::kMemset;
  if (told == "BARRIER" || work.name == "Marker") return "barrier";
  const bool is_named_as_copy =
      work.name.starts_with("Copy") && work.name.find('(') == std::string_view::npos;
  return told == "COPY" || is_named_as_copy ? format::category::kCopy : format::category::kKernel;
}

std::string queue_name(std::string_view track_name, bool is_kernel, std::optional<int64_t> queue) {
  for (const std::string_view start : {"STREAM [", "HIP Activity Stream "}) {
    if (track_name.starts_with(start)) return fmt::format("stream {}", first_number(track_name).value_or(0));
  }
  if (queue) return amd::numbered_queue(*queue);
  return std::string(is_kernel ? "queue" : amd::kCopiesQueue);
}

}  // namespace

const Annotation* GpuWork::find(const TrackEvent& event, std::string_view name) const {
  const auto found = std::ranges::find_if(
      event.annotations, [&](const Annotation& annotation) { return trace_.text(annotation.name) == name; });
  return found == event.annotations.end() ? nullptr : &*found;
}

// Releases differ in whether it is 4, "4" or "Agent-4".
std::optional<int64_t> GpuWork::number(const TrackEvent& event, std::string_view name) const {
  const Annotation* found = find(event, name);
  if (found == nullptr) return std::nullopt;
  if (found->type == Type::kReal) return rounded(found->real);
  if (found->type != Type::kText) return found->integer;
  if (const std::optional<int64_t> whole = scaled_integer(found->text)) return whole;
  return first_number(found->text);
}

void GpuWork::describe_call(const TrackEvent& call, std::vector<Value>& values) {
  if (is_synchronizing_call(call.name))
    values.push_back({trace_.string(format::span_value::kSynchronizes), 1});
  if (call.flows.empty()) return;
  if (const std::optional<int64_t> bytes = number(call, "sizeBytes"))
    bytes_by_flow_.set(call.flows[0], *bytes);
}

// Only rocprofv3 tells a copy's size. The others leave it to the call, whose first copy then gets all of it.
int64_t GpuWork::bytes_of(const TrackEvent& copy) {
  for (const std::string_view name : {"copy_bytes", "bytes"}) {
    if (const std::optional<int64_t> bytes = number(copy, name)) return std::max<int64_t>(*bytes, -1);
  }
  const int64_t asked_for = copy.flows.empty() ? 0 : bytes_by_flow_.get(copy.flows[0]);
  if (asked_for <= 0) return -1;
  bytes_by_flow_.set(copy.flows[0], 0);
  return asked_for;
}

int64_t GpuWork::first_told(const TrackEvent& event, std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const std::optional<int64_t> found = number(event, name)) return *found;
  }
  return amd::kUntold;
}

void GpuWork::add_values(const TrackEvent& kernel, StringId name, std::vector<Value>& values) {
  kernel_values_.add(
      {.kernel = {name, first_told(kernel, {"VGPR_Count"}), first_told(kernel, {"Accum_VGPR_Count"}),
                  first_told(kernel, {"SGPR_Count"})},
       .work_items = sizes_of(find(kernel, "grid_size")),
       .block = sizes_of(find(kernel, "workgroup_size")),
       .shared_bytes = first_told(kernel, {"LDS_Block_Size", "group_segment_size"}),
       .scratch_bytes = first_told(kernel, {"Scratch_Size", "private_segment_size"})},
      values);
  for (const Annotation& annotation : kernel.annotations) {
    if (annotation.type != Type::kText &&
        std::ranges::count(kKnownAnnotations, trace_.text(annotation.name)) == 0)
      values.push_back(annotation.value());
  }
}

// It has the number of its agent until finish(). The host, if none of the annotations is there.
amd::Agent GpuWork::gpu_in(const TrackEvent& work, std::initializer_list<std::string_view> names) {
  const int64_t agent = first_told(work, names);
  if (agent < 0) return {};
  const amd::Agent gpu = amd::Agent::gpu(agent);
  devices_.try_emplace(gpu.device, -1);
  return gpu;
}

// Only the direction tells which of its agents are GPUs.
amd::Route GpuWork::route_of(const TrackEvent& copy) {
  namespace direction = format::direction;
  const std::string_view way = copy_direction(copy.name);
  amd::Copy ends{copy.name};
  if (way == direction::kToHost || way == direction::kInDevice || way == direction::kToPeer)
    ends.source = gpu_in(copy, {"src_agent"});
  if (way != direction::kToHost && way != direction::kInHost) ends.target = gpu_in(copy, {"dst_agent"});
  return amd::route_of(ends);
}

void GpuWork::describe_work(const TrackEvent& work, ProcessId process, std::string_view track_name,
                            Span& span, std::vector<Value>& values) {
  const std::string_view category = category_of(work, find(work, "op"));
  const bool is_kernel = category == format::category::kKernel;
  std::string_view name = category == format::category::kMemset ? category : kernel_name(work.name);
  amd::Agent agent;
  if (category == format::category::kCopy) {
    const amd::Route route = route_of(work);
    name = route.direction;
    agent = route.worker;
  }
  span.category = trace_.string(category);
  span.name = trace_.string(name);
  if (is_kernel) {
    add_values(work, span.name, values);
  } else {
    span.bytes = bytes_of(work);
  }

  if (!agent.is_gpu() && name != format::direction::kInHost)
    agent = gpu_in(work, {"agent", "node_id", "device"});
  // Without annotations, the track's name is all that tells one GPU from another.
  const std::optional<uint32_t> in_name = first_number(track_name);
  const bool names_device = track_name.starts_with("GPU Kernel Dispatch [");
  if (in_name && is_kernel && (names_device || track_name.starts_with("HIP Activity Device"))) {
    const amd::Agent named = amd::Agent::gpu(*in_name);
    if (!agent.is_gpu()) agent = named;
    int32_t& device = devices_.try_emplace(agent.device, -1).first->second;
    if (names_device && device < 0) device = named.device;
  }
  span.track = queue(process, agent, queue_name(track_name, is_kernel, number(work, "queue")));
}

TrackId GpuWork::queue(ProcessId process, amd::Agent agent, const std::string& name) {
  const std::tuple key(process, agent.device, name);
  if (const auto known = queues_.find(key); known != queues_.end()) return known->second;
  return queues_[key] = trace_.add_track(process, {.kind = format::TrackKind::kGpuQueue});
}

void GpuWork::finish() {
  std::set<int32_t> taken;
  for (const auto& [agent, device] : devices_) taken.insert(device);
  int32_t next = 0;
  for (auto& [agent, device] : devices_) {
    if (device >= 0) continue;
    while (taken.contains(next)) ++next;
    device = next++;
  }
  for (const auto& [key, id] : queues_) {
    const auto& [process, agent, name] = key;
    // Work of no GPU goes to the first.
    const auto known = devices_.lower_bound(agent);
    format::Track& track = trace_.track(id);
    track.device = known == devices_.end() ? 0 : known->second;
    track.name = amd::queue_track_name(track.device, name);
  }
}

}  // namespace wavelens::importers::pftrace
