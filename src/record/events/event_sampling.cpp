#include "record/events/event_sampling.hpp"

#include "record/events/perf_event.hpp"
#include "record/ring_translator.hpp"

namespace wavelens::record {
namespace {

struct SampledTerm {
  const Event* event;
  const EventTerm* term;
  CachedId metric;
};

std::vector<SampledTerm> sampled_terms(const std::vector<Event>& events) {
  std::vector<SampledTerm> terms;
  for (const Event& event : events) {
    if (!event.is_sampled) continue;
    for (const EventTerm& term : event.terms) terms.push_back({&event, &term});
  }
  return terms;
}

class EventReader : public TopicReader {
 public:
  explicit EventReader(ProcessBatch& out)
      : out_(out.builder), terms_(sampled_terms(out.run.options.events)) {}

  bool on_record(RingTranslator& ring, std::string_view bytes) override {
    constexpr uint64_t kLargestCount = uint64_t{1} << 52;
    ring::EventRecord record{};
    if (!take_value(bytes, record) || record.index >= terms_.size() || record.count > kLargestCount)
      return false;
    SampledTerm& sampled = terms_[record.index];
    const Event& event = *sampled.event;
    if (record.was_refused != 0) {
      out_.add_loss({"events", "some threads could not be sampled on " + event.name,
                     "Raise the limit on locked memory (ulimit -l) or open files, or sample fewer events.",
                     1});
      return true;
    }
    const uint32_t metric = sampled.metric.get(out_, [&] {
      return out_.metric({event.name, is_time(event) ? "ns" : "count", "sum"});
    });
    out_.batch().samples.push_back({ring.thread_track(), metric, record.ticks,
                                    static_cast<int64_t>(record.count * sampled.term->factor),
                                    ring.current_stack()});
    return true;
  }

 private:
  format::BatchBuilder& out_;
  std::vector<SampledTerm> terms_;
};

}  // namespace

void fill_event_specs(const std::vector<Event>& events, std::span<ring::EventSpec> specs) {
  size_t index = 0;
  for (const SampledTerm& sampled : sampled_terms(events))
    specs[index++] = sampling_spec(sampled.term->encoding, sampled.event->period);
}

void add_event_topic(TopicFactories& topics) {
  topics[static_cast<size_t>(ring::Topic::kEvent)] = [](ProcessBatch& out) {
    return std::make_unique<EventReader>(out);
  };
}

}  // namespace wavelens::record
