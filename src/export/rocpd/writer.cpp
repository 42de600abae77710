#include <fmt/core.h>

#include "analysis/render/data_formats.hpp"
#include "base/error.hpp"
#include "export/rocpd/catalog.hpp"
#include "export/writers.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::exporters {
namespace {

namespace category = format::category;
namespace direction = format::direction;
using analysis::SpanValues;
using analysis::Value;
using model::Span;
using rocpd::Catalog;

constexpr int64_t kZero = 0;
constexpr std::string_view kMarkers = "MARKER_CORE_RANGE_API";

// AMD's tools choose calls by these categories, so those of every vendor go under them.
std::string_view category_of_region(std::string_view ours, std::string_view name) {
  if (ours == category::kGpuApi) return name.starts_with("hsa_") ? "HSA_CORE_API" : "HIP_RUNTIME_API";
  if (ours == category::kCollective) return "RCCL_API";
  return ours == category::kRegion || ours == category::kRange || ours == category::kMark ? kMarkers : ours;
}

std::string_view name_of_copy(std::string_view ours) {
  if (ours == direction::kToDevice) return "MEMORY_COPY_HOST_TO_DEVICE";
  if (ours == direction::kToHost) return "MEMORY_COPY_DEVICE_TO_HOST";
  if (ours == direction::kInHost) return "MEMORY_COPY_HOST_TO_HOST";
  const bool is_between_gpus = ours == direction::kInDevice || ours == direction::kToPeer;
  return is_between_gpus ? "MEMORY_COPY_DEVICE_TO_DEVICE" : "MEMORY_COPY_NONE";
}

// An event's extdata. Beside AMD's "message", it has what their tables cannot say, for our own reader.
class Details {
 public:
  Details& add(std::string_view key, const Value& value) {
    members_ +=
        fmt::format(R"({}"{}":{})", members_.empty() ? "" : ",", key, analysis::render::to_json(value));
    return *this;
  }
  std::string json() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

Details details_of_size(const Span& span) {
  return span.bytes < 0 ? Details().add("untold", "bytes") : Details();
}

Details details_of_kernel(const SpanValues& values) {
  namespace names = format::span_value;
  std::string untold;
  for (const std::string_view name : {names::kGrid[0], names::kGrid[1], names::kGrid[2], names::kBlock[0],
                                      names::kBlock[1], names::kBlock[2], names::kRegisters,
                                      names::kScalarRegisters, names::kSharedBytes, names::kScratchBytes}) {
    if (!values.find(name)) untold.append(untold.empty() ? "" : " ").append(name);
  }
  return untold.empty() ? Details() : Details().add("untold", untold);
}

class RocpdWriter {
 public:
  RocpdWriter(Excerpt& excerpt, const std::string& path)
      : excerpt_(excerpt), run_(excerpt.run()), database_(path) {}

  void write() {
    // AMD's tools look threads and the processor up without checking that they are there.
    for (model::TrackId id = 0; id < run_.tracks.size(); ++id) {
      if (!excerpt_.has_track(id)) continue;
      if (run_.tracks[id].kind == model::TrackKind::kProcess) catalog_.agent(id, Catalog::kProcessor);
      if (run_.tracks[id].kind == model::TrackKind::kThread) catalog_.thread(id);
    }
    excerpt_.for_each_span([&](const Span& span, const SpanValues& values) {
      has_events_ = true;
      const std::string_view kind = run_.strings[span.category];
      if (kind == category::kKernel) return add_kernel(span, values);
      if (kind == category::kCopy) return add_copy(span, values);
      if (kind == category::kGpuAlloc || kind == category::kGpuFree) return add_allocation(span, values);
      add_region(span, values);
    });
    excerpt_.selection().for_each_counter([&](const model::Counter& counter) {
      has_events_ = true;
      const int64_t event = events_.add({catalog_.string("counter"), kZero, kZero, kZero, "{}"});
      readings_.add(
          {catalog_.counter_track(counter.track, counter.name), excerpt_.unix_ns(counter.ts), event});
      counts_.add({event, catalog_.counter(counter.track, counter.name), counter.value});
    });
    if (!has_events_) {
      throw Error("a rocpd database needs spans or counters, and this part of the run has none",
                  "Choose more of it. For a profile that has only samples, use --format perfetto or pprof.");
    }
    database_.finish();

    uint64_t samples = 0;
    excerpt_.for_each_timeline_sample([&](const model::Sample&) { ++samples; });
    excerpt_.note_count(samples, "sample",
                        "left out, as rocpd has no call paths (--format perfetto holds them)");
    excerpt_.note_count(incomplete_, "GPU operation",
                        "written with 0 for sizes or registers that the run does not tell");
    excerpt_.note_instructions();
  }

 private:
  // A call and its work share a stack_id.
  int64_t add_work_event(std::string_view kind, const Span& span, model::SpanId id, const Details& details) {
    const model::SpanId cause = excerpt_.cause_of(span);
    return events_.add({catalog_.string(kind), cause != 0 ? cause : id, kZero, kZero, details.json()});
  }

  // Its cause is the parent. In AMD's own files that is only the call round it, so the details say so.
  int64_t add_region_event(std::string_view kind, const Span& span, model::SpanId id, Details details) {
    const model::SpanId cause = excerpt_.cause_of(span);
    if (cause != 0) details.add("caused_by", cause);
    return events_.add({catalog_.string(kind), id, cause, kZero, details.json()});
  }

  // Where its launch is not in the export, its queue stands in for the thread.
  int64_t launcher_of(const Span& work) {
    return catalog_.thread(work.cause != 0 && excerpt_.has_track(work.cause_track) ? work.cause_track
                                                                                   : work.track);
  }

  int32_t device_of(const Span& work) const { return std::max(run_.tracks[work.track].device, 0); }

  void add_arguments(int64_t event, const SpanValues& values, int64_t bytes = -1) {
    int64_t position = 0;
    if (bytes >= 0) arguments_.add({event, position++, "size_t", "bytes", bytes});
    for (const model::SpanValue& value : values.all()) {
      arguments_.add({event, position++, value.fraction == 0 ? "int64_t" : "double", run_.strings[value.name],
                      analysis::render::to_plain_text(number_of(value))});
    }
  }

  void add_kernel(const Span& span, const SpanValues& values) {
    const Dispatch kernel(values);
    incomplete_ += kernel.has_unknowns;
    const Catalog::Owner of = catalog_.owner(span.track);
    const int64_t queue = catalog_.queue(span.track);
    const int64_t event = add_work_event("KERNEL_DISPATCH", span, values.id(), details_of_kernel(values));
    kernels_.add({of.node,
                  of.process,
                  launcher_of(span),
                  catalog_.agent(span.track, device_of(span)),
                  catalog_.kernel(span.track, span.name, kernel),
                  ++dispatch_count_,
                  queue,
                  queue,
                  excerpt_.unix_ns(span.ts),
                  excerpt_.unix_ns(end_of(span)),
                  kernel.scratch_bytes,
                  kernel.shared_bytes,
                  kernel.workgroup[0],
                  kernel.workgroup[1],
                  kernel.workgroup[2],
                  kernel.grid[0],
                  kernel.grid[1],
                  kernel.grid[2],
                  catalog_.string(""),
                  event});
    for (const model::SpanValue& value : values.all()) {
      if (!is_in_dispatch(run_.strings[value.name]))
        counts_.add({event, catalog_.counter(span.track, value.name), value.number()});
    }
  }

  void add_copy(const Span& span, const SpanValues& values) {
    const std::string_view name = run_.strings[span.name];
    const auto agent = [&](std::string_view of_host) {
      const bool is_host = name == of_host || name == direction::kInHost;
      return catalog_.agent(span.track, is_host ? Catalog::kProcessor : device_of(span));
    };
    incomplete_ += span.bytes < 0;
    const Catalog::Owner of = catalog_.owner(span.track);
    const int64_t queue = catalog_.queue(span.track);
    Details details = details_of_size(span);
    if (name == direction::kToPeer) details.add("direction", name);
    const int64_t event = add_work_event("MEMORY_COPY", span, values.id(), details);
    copies_.add({of.node, of.process, launcher_of(span), excerpt_.unix_ns(span.ts),
                 excerpt_.unix_ns(end_of(span)), catalog_.string(name_of_copy(name)),
                 agent(direction::kToHost), kZero, agent(direction::kToDevice), kZero,
                 std::max(span.bytes, kZero), queue, queue, catalog_.string(""), event});
    add_arguments(event, values);
  }

  void add_allocation(const Span& span, const SpanValues& values) {
    const std::string_view memory = run_.strings[span.name];
    const bool is_scratch = memory == "scratch";
    const Catalog::Owner of = catalog_.owner(span.track);
    allocations_.add({of.node, of.process, launcher_of(span),
                      catalog_.agent(span.track, memory == "pinned" ? Catalog::kProcessor : device_of(span)),
                      run_.strings[span.category] == category::kGpuAlloc ? "ALLOC" : "FREE",
                      is_scratch ? "SCRATCH" : "REAL", excerpt_.unix_ns(span.ts),
                      excerpt_.unix_ns(end_of(span)), kZero, std::max(span.bytes, kZero),
                      add_work_event(is_scratch ? "SCRATCH_MEMORY" : "MEMORY_ALLOCATION", span, values.id(),
                                     details_of_size(span))});
  }

  void add_region(const Span& span, const SpanValues& values) {
    const std::string_view name = run_.strings[span.name];
    const std::string_view kind = category_of_region(run_.strings[span.category], name);
    const Catalog::Owner of = catalog_.owner(span.track);
    Details details;
    if (kind == kMarkers) details.add("message", name);
    const int64_t event =
        kind == category::kMemset
            ? add_work_event(kind, span, values.id(), details.add("device", int64_t{device_of(span)}))
            : add_region_event(kind, span, values.id(), details);
    regions_.add({of.node, of.process, catalog_.thread(span.track), excerpt_.unix_ns(span.ts),
                  excerpt_.unix_ns(end_of(span)), catalog_.string(name), event});
    add_arguments(event, values, span.bytes);
  }

  Excerpt& excerpt_;
  const model::Run& run_;
  Database database_;
  rocpd::Schema schema_{database_};
  Catalog catalog_{excerpt_, schema_};
  Inserter events_ =
      schema_.inserter("event", "category_id, stack_id, parent_stack_id, correlation_id, extdata");
  Inserter arguments_ = schema_.inserter("arg", "event_id, position, type, name, value");
  Inserter counts_ = schema_.inserter("pmc_event", "event_id, pmc_id, value");
  Inserter readings_ = schema_.inserter("sample", "track_id, timestamp, event_id");
  Inserter regions_ = schema_.inserter("region", "nid, pid, tid, start, end, name_id, event_id");
  Inserter kernels_ = schema_.inserter(
      "kernel_dispatch",
      "nid, pid, tid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, "
      "private_segment_size, "
      "group_segment_size, workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, "
      "grid_size_z, region_name_id, event_id");
  Inserter copies_ =
      schema_.inserter("memory_copy",
                       "nid, pid, tid, start, end, name_id, dst_agent_id, dst_address, src_agent_id, "
                       "src_address, size, queue_id, stream_id, region_name_id, event_id");
  Inserter allocations_ = schema_.inserter(
      "memory_allocate", "nid, pid, tid, agent_id, type, level, start, end, address, size, event_id");
  int64_t dispatch_count_ = 0;
  uint64_t incomplete_ = 0;
  bool has_events_ = false;
};

}  // namespace

void write_rocpd(Excerpt& excerpt, const std::string& path) {
  RocpdWriter(excerpt, path).write();
}

}  // namespace wavelens::exporters
