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
std::vector<int64_t> sizes_of(const Annotation* sizes) {
  if (sizes == nullptr) return {};
  if (sizes->type != Type::kText) return {sizes->integer};
  std::vector<int64_t> numbers;
  for (const std::string_view part : split(sizes->text.substr(0, 100), ','))
    numbers.push_back(first_number(part).value_or(0));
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
  if (queue) return fmt::format("queue {}", *queue);
  return is_kernel ? "queue" : "copies";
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
  if (is_synchronizing_call(call.name)) values.push_back({names_.synchronizes, 1});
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

// AMD's grids count work-items, and ours count blocks.
void GpuWork::add_shape(const TrackEvent& kernel, std::vector<Value>& values) const {
  const std::vector<int64_t> block = sizes_of(find(kernel, "workgroup_size"));
  const std::vector<int64_t> grid = sizes_of(find(kernel, "grid_size"));
  for (size_t axis = 0; axis < std::min(block.size(), names_.block.size()); ++axis) {
    if (block[axis] <= 0) continue;
    values.push_back({names_.block[axis], block[axis]});
    if (axis < grid.size() && grid[axis] > 0)
      values.push_back({names_.grid[axis], (grid[axis] - 1) / block[axis] + 1});
  }
}

void GpuWork::add_numbers(const TrackEvent& kernel, std::vector<Value>& values) const {
  const std::pair<std::string_view, StringId> kRenamed[] = {{"group_segment_size", names_.shared_bytes},
                                                            {"LDS_Block_Size", names_.shared_bytes},
                                                            {"private_segment_size", names_.scratch_bytes},
                                                            {"Scratch_Size", names_.scratch_bytes},
                                                            {"VGPR_Count", names_.registers},
                                                            {"SGPR_Count", names_.scalar_registers}};
  for (const Annotation& annotation : kernel.annotations) {
    if (annotation.type == Type::kText) continue;
    const std::string_view name = trace_.text(annotation.name);
    if (std::ranges::count(kKnownAnnotations, name) == 0) values.push_back(annotation.value());
    for (const auto& [theirs, ours] : kRenamed) {
      if (name == theirs) values.push_back({ours, annotation.integer});
    }
  }
  if (format::is_communication_kernel(kernel.name)) values.push_back({names_.communication, 1});
}

void GpuWork::describe_work(const TrackEvent& work, ProcessId process, std::string_view track_name,
                            Span& span, std::vector<Value>& values) {
  const std::string_view category = category_of(work, find(work, "op"));
  const bool is_kernel = category == format::category::kKernel;
  std::string_view name = kernel_name(work.name);
  if (category == format::category::kCopy) name = copy_direction(work.name);
  if (category == format::category::kMemset) name = format::category::kMemset;
  span.category = trace_.string(category);
  span.name = trace_.string(name);
  if (is_kernel) {
    add_shape(work, values);
    add_numbers(work, values);
  } else {
    span.bytes = bytes_of(work);
  }

  std::optional<int64_t> agent = number(work, name == format::direction::kToHost ? "src_agent" : "dst_agent");
  for (const std::string_view key : {"agent", "node_id", "device"}) {
    if (!agent) agent = number(work, key);
  }
  // Without annotations, the track's name is all that tells one GPU from another.
  const std::optional<uint32_t> in_name = first_number(track_name);
  const bool names_device =
      track_name.starts_with("GPU Kernel Dispatch [") && in_name && *in_name <= INT32_MAX;
  if (!agent && is_kernel && (names_device || track_name.starts_with("HIP Activity Device"))) agent = in_name;
  int32_t& device = devices_.try_emplace(agent.value_or(0), -1).first->second;
  if (names_device && device < 0) device = static_cast<int32_t>(*in_name);
  span.track = queue(process, agent.value_or(0), queue_name(track_name, is_kernel, number(work, "queue")));
}

TrackId GpuWork::queue(ProcessId process, int64_t agent, const std::string& name) {
  const std::tuple key(process, agent, name);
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
    format::Track& track = trace_.track(id);
    track.device = devices_[std::get<int64_t>(key)];
    track.name = fmt::format("GPU {} {}", track.device, std::get<std::string>(key));
  }
}

}  // namespace wavelens::importers::pftrace
