#include "import/amd/process_tracks.hpp"

#include <fmt/core.h>

#include "import/amd/words.hpp"
#include "import/amd/work_terms.hpp"

namespace wavelens::importers::amd {
namespace {

using format::TrackKind;

constexpr size_t kLongestModel = 256;

template <class Key>
TrackId find_or_add(std::map<Key, TrackId>& tracks, const Key& key, const auto& add) {
  const auto known = tracks.find(key);
  return known != tracks.end() ? known->second : tracks[key] = add();
}

}  // namespace

void ProcessTracks::describe(Agent agent, std::string_view model) {
  if (agent.is_gpu()) models_[agent.device] = model.substr(0, kLongestModel);
}

void ProcessTracks::describe_all(std::string_view model) {
  usual_model_ = model.substr(0, kLongestModel);
}

int32_t ProcessTracks::number_of(Agent agent) const {
  if (agent.is_gpu()) return agent.device;
  return devices_.empty() ? 0 : devices_.begin()->first;
}

TrackId ProcessTracks::thread(int64_t tid) {
  const uint32_t id = task_id(tid) != 0 ? task_id(tid) : trace_.process(process_).pid;
  return find_or_add(threads_, id, [&] {
    return trace_.add_track(process_, {.name = fmt::format("thread {}", id), .tid = id});
  });
}

TrackId ProcessTracks::device(Agent agent) {
  const int32_t number = number_of(agent);
  return find_or_add(devices_, number, [&] {
    const std::string& model = models_.try_emplace(number, usual_model_).first->second;
    std::string name = fmt::format("GPU {}", number);
    if (!model.empty()) name = model.starts_with(name) ? model : fmt::format("{} ({})", name, model);
    return trace_.add_track(process_, {.kind = TrackKind::kDevice, .name = name, .device = number});
  });
}

TrackId ProcessTracks::queue(Agent agent, int64_t number) {
  const int32_t gpu = number_of(agent);
  return find_or_add(queues_, {gpu, number}, [&] {
    device(agent);
    return trace_.add_track(
        process_,
        {.kind = TrackKind::kGpuQueue, .name = queue_track_name(gpu, numbered_queue(number)), .device = gpu});
  });
}

TrackId ProcessTracks::copies(Agent agent) {
  const int32_t gpu = number_of(agent);
  return find_or_add(copies_, gpu, [&] {
    device(agent);
    return trace_.add_track(
        process_, {.kind = TrackKind::kGpuQueue, .name = queue_track_name(gpu, kCopiesQueue), .device = gpu});
  });
}

TrackId ProcessTracks::whole() {
  if (!whole_)
    whole_ = trace_.add_track(process_, {.kind = TrackKind::kProcess, .name = trace_.process(process_).name});
  return *whole_;
}

}  // namespace wavelens::importers::amd
