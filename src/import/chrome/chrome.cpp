// Chrome's Trace Event Format, as an object or a bare list, with what PyTorch adds to it.
#include "import/chrome/event_list.hpp"
#include "import/readers.hpp"

namespace wavelens::importers {
namespace chrome {
namespace {

class FileReader {
 public:
  FileReader(const Input& input, Trace& trace)
      : input_(input),
        trace_(trace),
        json_(input),
        tracks_(trace),
        stacks_(trace),
        events_(json_, trace, tracks_, stacks_),
        common_{std::string(input.name())} {}

  struct Clock {
    std::optional<int64_t> base;
    std::vector<ProcessId> waiting;  // its processes, if it was cut off before it told one
  };

  Clock read() {
    bool may_lack_base = true;
    trace_.salvage(input_, [&] {
      may_lack_base = json_.peek() != '[';
      if (!may_lack_base) return events_.read(true);
      json_.members([&](std::string_view key) { take(key); });
      may_lack_base = false;
      if (json_.peek() != 0)
        throw Damage("has more after the end of its JSON", "Keep each trace in a file of its own.");
    });
    if (has_early_samples_) read_samples_again();
    events_.finish();
    std::vector<ProcessId> processes = tracks_.finish(common_);
    if (!may_lack_base || common_.time_shift) processes.clear();
    return {common_.time_shift, std::move(processes)};
  }

 private:
  void take(std::string_view key) {
    if (key == "traceEvents") {
      events_.read(false);
    } else if (key == "stackFrames") {
      stacks_.read(json_);
    } else if (key == "samples") {
      has_early_samples_ = !stacks_.was_read();
      if (!has_early_samples_) json_.elements([&] { take_sample(json_); });
    } else if (key == "baseTimeNanoseconds") {
      common_.time_shift = json_.integer();
    } else if (key == "host_name") {
      common_.host = json_.text();
    } else if (key == "distributedInfo") {
      json_.members([&](std::string_view inner) {
        if (inner == "rank")
          common_.rank =
              static_cast<int32_t>(std::clamp<int64_t>(json_.integer().value_or(-1), -1, INT32_MAX));
      });
    } else if (key == "deviceProperties") {
      json_.elements([&] { take_device(); });
    }
  }

  void take_device() {
    int64_t id = -1;
    std::string model;
    json_.members([&](std::string_view key) {
      if (key == "id") {
        id = json_.integer().value_or(-1);
      } else if (key == "name") {
        model = json_.text();
      }
    });
    common_.device_models[id] = model;
  }

  void take_sample(JsonReader& json) {
    Event event;
    std::string metric = "samples";
    std::string unit = "count";
    int64_t weight = 1;
    json.members([&](std::string_view key) {
      if (key == "pid") {
        event.pid = Identifier::of(json.text(), trace_);
      } else if (key == "tid") {
        event.tid = Identifier::of(json.text(), trace_);
      } else if (key == "ts") {
        event.time = json.integer(kMicroseconds);
      } else if (key == "sf") {
        event.stack = Identifier::of(json.text(), trace_);
      } else if (key == "weight") {
        weight = json.integer().value_or(1);
      } else if (key == "name") {
        metric = json.text();
      } else if (key == "unit") {
        unit = json.text();
      }
    });
    if (unit != "ns" && unit != "bytes") unit = "count";
    trace_.add_sample(tracks_.of_either(event), trace_.metric(metric.empty() ? "samples" : metric, unit),
                      event.time, weight, stacks_.find(event.stack));
  }

  // They came before their call paths. Any damage was reported by the first reading.
  void read_samples_again() try {
    JsonReader json(input_);
    json.members([&](std::string_view key) {
      if (key == "samples") json.elements([&] { take_sample(json); });
    });
  } catch (const Damage&) {
    return;
  }

  const Input& input_;
  Trace& trace_;
  JsonReader json_;
  Tracks tracks_;
  StackTable stacks_;
  EventList events_;
  Tracks::Common common_;
  bool has_early_samples_ = false;
};

// PyTorch's list of process groups can fill the head before the events begin.
bool recognises(const Input& input) {
  const char first = first_json_character(input.head);
  if (first == '[') return has_json_key(input.head, "ph");
  return first == '{' &&
         (has_json_key(input.head, "traceEvents") || has_json_key(input.head, "stackFrames") ||
          has_json_key(input.head, "distributedInfo") || has_json_key(input.head, "deviceProperties"));
}

// PyTorch tells the base of its times last, and it is the same for months. So a cut rank takes another's.
void read(std::span<const Input> inputs, Trace& trace) {
  std::optional<int64_t> base;
  std::vector<ProcessId> waiting;
  for (const Input& input : inputs) {
    const FileReader::Clock clock = FileReader(input, trace).read();
    if (clock.base) base = clock.base;
    waiting.insert(waiting.end(), clock.waiting.begin(), clock.waiting.end());
  }
  for (const ProcessId process : waiting) trace.set_time_shift(process, base.value_or(0));
}

}  // namespace
}  // namespace chrome

const Reader kChrome{"chrome", "Chrome trace JSON", chrome::recognises, chrome::read};

}  // namespace wavelens::importers
