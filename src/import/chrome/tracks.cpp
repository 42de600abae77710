#include "import/chrome/tracks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace wavelens::importers::chrome {
namespace {

uint32_t as_system_id(Identifier identifier) {
  return identifier.is_text || identifier.number < 0 || identifier.number > UINT32_MAX
             ? 0
             : static_cast<uint32_t>(identifier.number);
}

int32_t as_index(int64_t number) {
  return number < 0 || number > INT32_MAX ? -1 : static_cast<int32_t>(number);
}

}  // namespace

std::string Tracks::text_of(Identifier identifier) const {
  return identifier.is_text ? std::string(trace_.text(static_cast<StringId>(identifier.number)))
                            : std::to_string(identifier.number);
}

ProcessId Tracks::first_process() {
  if (!first_process_) first_process_ = trace_.add_process();
  return *first_process_;
}

ProcessId Tracks::process(Identifier pid) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second;
  const ProcessId id = processes_.empty() ? first_process() : trace_.add_process();
  trace_.process(id).pid = as_system_id(pid);
  if (pid.is_text) trace_.process(id).name = text_of(pid);
  return processes_[pid] = id;
}

TrackId Tracks::find(const Key& key, const auto& make) {
  if (latest_ && latest_->first == key) return latest_->second;
  auto found = tracks_.find(key);
  if (found == tracks_.end()) found = tracks_.emplace(key, make()).first;
  latest_ = *found;
  return found->second;
}

TrackId Tracks::of_thread(const Event& event) {
  return find({event.pid, event.tid}, [&] {
    // PyTorch gives the profiler's own overhead the pid -1.
    const ProcessId owner = !event.pid.is_text && event.pid.number < 0 ? first_process() : process(event.pid);
    return trace_.add_track(owner, {.name = (event.tid.is_text ? "" : "thread ") + text_of(event.tid),
                                    .tid = as_system_id(event.tid)});
  });
}

// PyTorch gives each GPU a pid, the device's number, and writes its work after the operators of its process.
ProcessId Tracks::owner_of_gpu(Identifier pid) {
  const auto [entry, is_new] = gpu_owners_.try_emplace(pid);
  if (is_new) entry->second = latest_caller_ ? trace_.process_of(*latest_caller_) : first_process();
  return entry->second;
}

TrackId Tracks::of_gpu(const Event& event) {
  return find({event.pid, event.tid, true}, [&] {
    const bool is_pytorchs = event.correlation || event.has_stream || !event.device;
    const ProcessId owner = is_pytorchs ? owner_of_gpu(event.pid) : process(event.pid);
    const int32_t device = as_index(event.device.value_or(event.pid.is_text ? -1 : event.pid.number));
    if (device >= 0 && !devices_.contains({owner, device}))
      devices_[{owner, device}] =
          trace_.add_track(owner, {.kind = format::TrackKind::kDevice, .device = device});
    return trace_.add_track(owner, {.kind = format::TrackKind::kGpuQueue,
                                    .name = (event.tid.is_text ? "" : "stream ") + text_of(event.tid),
                                    .device = device});
  });
}

TrackId Tracks::of_either(const Event& event) {
  const auto queue = tracks_.find({event.pid, event.tid, true});
  return queue != tracks_.end() && !tracks_.contains({event.pid, event.tid}) ? queue->second
                                                                             : of_thread(event);
}

TrackId Tracks::of_process(Identifier pid) {
  const auto [entry, is_new] = process_tracks_.try_emplace(pid);
  if (is_new) entry->second = trace_.add_track(process(pid), {.kind = format::TrackKind::kProcess});
  return entry->second;
}

void Tracks::take_metadata(const Event& event, std::span<const Value> values) {
  const std::string_view subject = trace_.text(event.name);
  if (subject == "process_name") process_names_[event.pid] = event.given_name;
  if (subject == "thread_name") thread_names_[{event.pid, event.tid}] = event.given_name;
  if (subject == "process_rank" && !values.empty()) ranks_[event.pid] = as_index(values[0].whole);
}

std::vector<ProcessId> Tracks::finish(const Common& common) {
  std::vector<ProcessId> all;
  if (first_process_ && processes_.empty()) processes_[{}] = *first_process_;
  for (const auto& [pid, id] : processes_) {
    format::Process& process = trace_.process(id);
    if (process_names_[pid] != 0) process.name = trace_.text(process_names_[pid]);
    if (process.name.empty()) process.name = common.name;
    process.host = common.host;
    process.rank = ranks_.try_emplace(pid, common.rank).first->second;
    trace_.set_time_shift(id, common.time_shift.value_or(0));
    all.push_back(id);
  }
  for (const auto& [key, id] : tracks_) {
    const std::string_view name = trimmed(trace_.text(thread_names_[{key.pid, key.tid}]));
    if (!name.empty()) trace_.track(id).name = name;
  }
  for (const auto& [key, id] : devices_) {
    const auto model = common.device_models.find(key.second);
    const bool has_model = model != common.device_models.end() && !model->second.empty();
    trace_.track(id).name = fmt::format("GPU {}{}", key.second, has_model ? " (" + model->second + ")" : "");
  }
  return all;
}

}  // namespace wavelens::importers::chrome
