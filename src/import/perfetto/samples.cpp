#include "import/perfetto/samples.hpp"

#include "import/perfetto/schema.hpp"
#include "import/perfetto/wire.hpp"

namespace wavelens::importers::pftrace {
namespace {

using namespace perfetto;

std::vector<uint64_t> numbers_of(std::string_view message, uint32_t number) {
  std::vector<uint64_t> numbers;
  for (const Field& field : Fields(message)) {
    if (field.number == number) field.append_varints(numbers);
  }
  return numbers;
}

std::vector<std::string_view> followers_of(std::string_view sample, const Sequence& sequence, size_t wanted) {
  std::vector<std::string_view> metrics;
  for (const Field& field : Fields(sample)) {
    if (field.number == stack_sample::kFollowers) metrics.push_back(field.bytes);
  }
  for (const uint64_t iid : numbers_of(sample, stack_sample::kFollowerIids))
    metrics.push_back(sequence.message(interned::kMetric, iid));
  const std::vector<std::string>& defaults = sequence.defaults.followers;
  if (metrics.empty()) metrics.assign(defaults.begin(), defaults.begin() + std::min(wanted, defaults.size()));
  return metrics;
}

}  // namespace

void Samples::add(const Sample& sample, std::string_view descriptor, uint64_t weight) {
  std::string_view name = "samples";
  std::string_view unit = "count";
  for (const Field& field : Fields(descriptor)) {
    if (field.number == metric::kName && !field.bytes.empty()) name = field.bytes;
    if (field.number == metric::kUnit && field.value == metric::kNanoseconds) unit = "ns";
    if (field.number == metric::kUnit && field.value == metric::kBytes) unit = "bytes";
    if (field.number == metric::kMultiplier && field.value != 0) weight *= field.value;
  }
  trace_.add_sample(sample.track, trace_.metric(name, unit), sample.time, static_cast<int64_t>(weight),
                    sample.stack);
}

TrackId Samples::track_of(std::string_view message, const Sequence& sequence, bool is_own) {
  const uint64_t async_id = find_field(message, task::kAsyncId).value;
  if (is_own && async_id != 0) return tracks_.place_of(async_id).track;
  const ProcessId process = tracks_.process(static_cast<uint32_t>(find_field(message, task::kPid).value));
  const auto tid = static_cast<uint32_t>(find_field(message, task::kTid).value);
  if (tid != 0 || async_id == 0) return tracks_.thread(process, tid);

  const std::pair key(process, async_id);
  if (const auto known = async_tracks_.find(key); known != async_tracks_.end()) return known->second;
  const std::string_view name =
      find_field(sequence.message(interned::kAsyncContext, async_id), async_context::kName).bytes;
  return async_tracks_[key] =
             trace_.add_track(process, {.name = std::string(name.substr(0, Trace::kLongestText))});
}

void Samples::add_stack_sample(std::string_view message, Sequence& sequence, std::optional<int64_t> time,
                               bool is_own) {
  Sample sample{.time = time};
  std::string_view task;
  std::string_view metric = sequence.defaults.metric;
  std::optional<uint64_t> weight;
  std::vector<uint64_t> follower_weights;
  for (const Field& field : Fields(message)) {
    if (field.number == stack_sample::kTask) task = field.bytes;
    if (field.number == stack_sample::kTaskIid) task = sequence.message(interned::kTask, field.value);
    if (field.number == stack_sample::kCallstack) sample.stack = sequence.inline_stack(field.bytes);
    if (field.number == stack_sample::kCallstackIid) sample.stack = sequence.stack(field.value);
    if (field.number == stack_sample::kMetric) metric = field.bytes;
    if (field.number == stack_sample::kMetricIid) metric = sequence.message(interned::kMetric, field.value);
    if (field.number == stack_sample::kWeight) weight = field.value;
    if (field.number == stack_sample::kFollowerWeights) field.append_varints(follower_weights);
  }
  sample.track = track_of(task, sequence, is_own);
  add(sample, weight ? metric : std::string_view(), weight.value_or(1));
  if (follower_weights.empty()) return;
  const std::vector<std::string_view> followers = followers_of(message, sequence, follower_weights.size());
  for (size_t i = 0; i < std::min(followers.size(), follower_weights.size()); ++i)
    add(sample, followers[i], follower_weights[i]);
}

// Its counts are totals of a processor, and say nothing of this thread. So each sample counts once.
void Samples::add_perf_sample(std::string_view message, Sequence& sequence, std::optional<int64_t> time) {
  if (const uint64_t lost = find_field(message, perf_sample::kRecordsLost).value)
    trace_.add_loss("the kernel dropped a sample", "Give the profiler larger buffers, or a lower rate.",
                    lost);
  const Field stack = find_field(message, perf_sample::kCallstackIid);
  if (stack.number == 0) return;
  const auto number = [&](uint32_t field) { return static_cast<uint32_t>(find_field(message, field).value); };
  add({tracks_.thread(tracks_.process(number(perf_sample::kPid)), number(perf_sample::kTid)), time,
       sequence.stack(stack.value)});
}

}  // namespace wavelens::importers::pftrace
