#include "record/gpu/collectives.hpp"

#include "format/parallel_names.hpp"

namespace wavelens::record {

namespace value = format::value;

void GpuCollectives::add_launch(uint32_t thread, uint64_t start_ticks, uint64_t link) {
  if (thread >= last_launches_.size()) last_launches_.resize(thread + 1);
  last_launches_[thread] = {start_ticks, link};
}

void GpuCollectives::add_call(uint32_t thread, uint64_t start_ticks, const ring::CollectiveCall& call) {
  if (call.launched.communicator == 0 || thread >= last_launches_.size()) return;
  const Launch launch = std::exchange(last_launches_[thread], {});
  if (launch.link != 0 && launch.start_ticks >= start_ticks) by_launch_.set(launch.link, call.launched);
}

void GpuCollectives::label_call(const ring::CollectiveCall& call) {
  label(call.entered, value::kStarted);
}

void GpuCollectives::label_kernel(uint64_t link) {
  label(by_launch_.get(link), value::kCompleted);
}

void GpuCollectives::label(const ring::Collective& collective, std::string_view role) {
  if (collective.communicator == 0) return;
  format::Batch& batch = builder_.batch();
  const auto add = [&](std::string_view name, int64_t number) {
    batch.span_values.push_back(
        {static_cast<uint32_t>(batch.spans.size() - 1), builder_.string(name), number});
  };
  add(value::kCommunicator, static_cast<int64_t>(collective.communicator));
  if (collective.size > 0) add(value::kCommunicatorSize, collective.size);
  add(value::kFlow,
      static_cast<int64_t>(collective.waits_for_all != 0 ? format::Flow::kAll : format::Flow::kLoose));
  add(role, collective.number);
}

}  // namespace wavelens::record
