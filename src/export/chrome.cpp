// The Trace Event Format of chrome://tracing, with one event on each line.
#include <fmt/core.h>

#include <cmath>

#include "analysis/render/data_formats.hpp"
#include "export/numbering.hpp"
#include "export/writers.hpp"

namespace wavelens::exporters {
namespace {

using analysis::render::to_json;
using model::TrackId;

// Exact, which a double would not be.
std::string microseconds(int64_t ns) {
  const uint64_t size = ns < 0 ? -static_cast<uint64_t>(ns) : ns;
  return fmt::format("{}{}.{:03}", ns < 0 ? "-" : "", size / 1000, size % 1000);
}

class ChromeWriter {
 public:
  ChromeWriter(Excerpt& excerpt, const analysis::Sink& sink)
      : excerpt_(excerpt), run_(excerpt.run()), sink_(sink), numbers_(excerpt) {}

  void write() {
    begin_list(R"({"displayTimeUnit":"ns","traceEvents":[)");
    for (TrackId id = 0; id < run_.tracks.size(); ++id) {
      if (excerpt_.has_track(id)) add_names(id);
    }
    excerpt_.for_each_timeline_span([&](const model::Span& span, const analysis::SpanValues& values) {
      add_span(span, values);
      if (excerpt_.cause_of(span) != 0) add_link(span, values.id());
    });
    add_counters();
    begin_list("\n],\"samples\":[");
    add_samples();
    begin_list("\n],\"stackFrames\":{");
    add_frames();
    sink_("\n}}\n");
    excerpt_.note_totals_cut_away();
    excerpt_.note_instructions();
  }

 private:
  void begin_list(std::string_view opening) {
    sink_(opening);
    separator_ = "\n";
  }

  void add(std::string_view item) {
    sink_(std::exchange(separator_, ",\n"));
    sink_(item);
  }

  const std::string& quoted(model::StringId id) {
    if (quoted_[id].empty()) quoted_[id] = to_json(run_.strings[id]);
    return quoted_[id];
  }

  std::string place(TrackId track, int64_t ts) const {
    return fmt::format(R"("pid":{},"tid":{},"ts":{})", numbers_.pid(track), numbers_.tid(track),
                       microseconds(excerpt_.unix_ns(ts)));
  }

  void add_names(TrackId id) {
    const auto add_metadata = [&](std::string_view kind, std::string_view key, const analysis::Value& value) {
      add(fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"{}":{}}}}})", kind,
                      numbers_.pid(id), numbers_.tid(id), key, to_json(value)));
    };
    const std::string name = track_name(run_, id);
    add_metadata("thread_name", "name", name);
    if (run_.tracks[id].parent != model::kNoTrack) return;
    add_metadata("process_name", "name", name);
    const int64_t rank = run_.process_of(id).rank;
    if (rank < 0) return;
    add_metadata("process_rank", "rank", rank);
    add_metadata("process_sort_index", "sort_index", rank);
  }

  void add_span(const model::Span& span, const analysis::SpanValues& values) {
    std::string arguments;
    const auto add_argument = [&](std::string_view key, const analysis::Value& value) {
      arguments.append(arguments.empty() ? "" : ",").append(key).append(":").append(to_json(value));
    };
    const int64_t device = run_.tracks[span.track].device;
    if (span.bytes >= 0) add_argument(R"("bytes")", span.bytes);
    if (device >= 0) add_argument(R"("device")", device);
    for (const model::SpanValue& value : values.all()) {
      const std::string_view name = run_.strings[value.name];
      const bool is_taken = (name == "bytes" && span.bytes >= 0) || (name == "device" && device >= 0);
      if (!is_taken) add_argument(quoted(value.name), number_of(value));
    }
    add(fmt::format(R"({{"ph":"X","cat":{},"name":{},{},"dur":{},"args":{{{}}}}})", quoted(span.category),
                    quoted(span.name), place(span.track, span.ts),
                    microseconds(std::max<int64_t>(span.duration, 0)), arguments));
  }

  void add_link(const model::Span& effect, model::SpanId id) {
    const model::Span& cause = causes_.find(effect.cause);
    const std::string flow =
        fmt::format(R"("cat":"{0}","name":"{0}","id":{1})",
                    model::is_gpu_work(run_.strings[effect.category]) ? "launch" : "cause", id);
    add(fmt::format(R"({{"ph":"s",{},{}}})", flow, place(cause.track, cause.ts)));
    add(fmt::format(R"({{"ph":"f","bp":"e",{},{}}})", flow, place(effect.track, effect.ts)));
  }

  // A counter belongs to a process, so `id` keeps those of its tracks apart.
  void add_counters() {
    uint64_t unwritable = 0;
    excerpt_.selection().for_each_counter([&](const model::Counter& counter) {
      if (!std::isfinite(counter.value)) return void(++unwritable);
      const bool is_of_part = run_.tracks[counter.track].parent != model::kNoTrack;
      add(fmt::format(R"({{"ph":"C","name":{},{}{},"args":{{"value":{}}}}})", quoted(counter.name),
                      is_of_part ? fmt::format(R"("id":"{}",)", numbers_.tid(counter.track)) : "",
                      place(counter.track, counter.ts), to_json(counter.value)));
    });
    excerpt_.note_count(unwritable, "counter reading", "left out, as JSON has only finite numbers");
  }

  void add_samples() {
    std::vector<std::string> metrics;
    metrics.reserve(run_.metrics.size());
    for (const model::Metric& metric : run_.metrics)
      metrics.push_back(fmt::format(R"("name":{},"unit":{})", to_json(metric.name), to_json(metric.unit)));
    uint64_t timeless = 0;
    excerpt_.for_each_timeline_sample([&](const model::Sample& sample) {
      if (sample.ts == model::kNoTime) return void(++timeless);
      for (model::StackId node = sample.stack; node != 0 && !is_used_[node];
           node = run_.paths.nodes[node].parent)
        is_used_[node] = true;
      add(fmt::format(R"({{{},{},"sf":{},"weight":{}}})", place(sample.track, sample.ts),
                      metrics[sample.metric], sample.stack, sample.value));
    });
    excerpt_.note_count(timeless, "total", "left out, as they have no time (--format pprof holds them)");
  }

  void add_frames() {
    for (model::StackId id = 1; id < is_used_.size(); ++id) {
      if (!is_used_[id]) continue;
      const model::PathNode& node = run_.paths.nodes[id];
      const model::Function& function = run_.function_row(node.frame);
      add(fmt::format(R"("{}":{{"name":{},"category":{}{}}})", id, quoted(function.name),
                      quoted(function.module),
                      node.parent == 0 ? "" : fmt::format(R"(,"parent":"{}")", node.parent)));
    }
  }

  Excerpt& excerpt_;
  const model::Run& run_;
  const analysis::Sink& sink_;
  Numbering numbers_;
  model::SpanFinder causes_{run_.segments};
  std::vector<std::string> quoted_{run_.strings.size()};
  std::vector<bool> is_used_ = std::vector<bool>(run_.paths.nodes.size());
  const char* separator_ = "";
};

}  // namespace

void write_chrome(Excerpt& excerpt, const analysis::Sink& sink) {
  ChromeWriter(excerpt, sink).write();
}

}  // namespace wavelens::exporters
