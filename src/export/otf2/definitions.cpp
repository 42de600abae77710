#ifdef WAVELENS_HAS_OTF2
#include "export/otf2/definitions.hpp"

#include <fmt/core.h>

#include "analysis/counter_rules.hpp"
#include "base/text.hpp"
#include "export/numbering.hpp"

namespace wavelens::exporters::otf2 {
namespace {

constexpr size_t kLongestText = 128 << 10;  // so that it fits a chunk, even with every byte escaped
constexpr OTF2_SystemTreeNodeRef kRootNode = 0;

// Ids count up in the order of their definitions, so `define` must not ask for another of the same kind.
uint32_t id_of(auto& ids, int64_t first, int64_t second, const auto& define) {
  const auto [entry, is_new] = ids.try_emplace({first, second}, ids.size());
  if (is_new) check(define(entry->second));
  return entry->second;
}

// The vocabulary does not say which vendor's a GPU call is, but its name does.
OTF2_Paradigm paradigm_of(std::string_view category, std::string_view name) {
  if (category == "mpi") return OTF2_PARADIGM_MPI;
  if (category == "openmp") return OTF2_PARADIGM_OPENMP;
  if (category == "lock") return OTF2_PARADIGM_PTHREAD;
  if (category == "function") return OTF2_PARADIGM_COMPILER;
  if (category == "region" || category == "range" || category == "mark") return OTF2_PARADIGM_USER;
  if (category != format::category::kGpuApi) return OTF2_PARADIGM_NONE;
  if (name.starts_with("cu")) return OTF2_PARADIGM_CUDA;
  if (name.starts_with("cl")) return OTF2_PARADIGM_OPENCL;
  return name.starts_with("hip") ? OTF2_PARADIGM_HIP : OTF2_PARADIGM_NONE;
}

OTF2_RegionRole role_of(std::string_view category) {
  if (category == format::category::kCopy || category == format::category::kMemset)
    return OTF2_REGION_ROLE_DATA_TRANSFER;
  return category == "io" ? OTF2_REGION_ROLE_FILE_IO : OTF2_REGION_ROLE_FUNCTION;
}

}  // namespace

Definitions::Definitions(const model::Run& run, OTF2_Archive* archive, uint64_t first_ns, uint64_t last_ns)
    : run_(run),
      writer_(checked(WAVELENS_OTF2(Archive_GetGlobalDefWriter)(archive))),
      contexts_(run.paths.nodes.size(), OTF2_UNDEFINED_CALLING_CONTEXT) {
  constexpr uint64_t kTicksPerSecond = 1'000'000'000;
  check(WAVELENS_OTF2(GlobalDefWriter_WriteClockProperties)(writer_, kTicksPerSecond, first_ns,
                                                            last_ns - first_ns + 1, first_ns));
  check(WAVELENS_OTF2(GlobalDefWriter_WriteString)(writer_, 0, ""));
  id_of(nodes_, -1, 0, [&](uint32_t id) {
    return WAVELENS_OTF2(GlobalDefWriter_WriteSystemTreeNode)(
        writer_, id, string("machine"), string("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  });
}

OTF2_StringRef Definitions::string(std::string_view text) {
  const size_t known = strings_.size();
  const StringId id = strings_.intern(text);
  if (id == known)
    check(WAVELENS_OTF2(GlobalDefWriter_WriteString)(writer_, id,
                                                     printable(text.substr(0, kLongestText)).c_str()));
  return id;
}

OTF2_RegionRef Definitions::span_region(model::StringId category, model::StringId name) {
  return id_of(regions_, category, name, [&](uint32_t id) {
    const std::string_view kind = run_.strings[category];
    const OTF2_StringRef text = string(run_.strings[name]);
    return WAVELENS_OTF2(GlobalDefWriter_WriteRegion)(writer_, id, text, text, string(kind), role_of(kind),
                                                      paradigm_of(kind, run_.strings[name]),
                                                      OTF2_REGION_FLAG_NONE, 0, 0, 0);
  });
}

OTF2_RegionRef Definitions::function_region(model::FrameId frame) {
  const model::Frame& row = run_.paths.frames[frame];
  return id_of(regions_, -1, row.function, [&](uint32_t id) {
    const OTF2_StringRef name = string(run_.function_of(frame));
    const OTF2_RegionRole role =
        row.kind == model::FrameKind::kLoop ? OTF2_REGION_ROLE_LOOP : OTF2_REGION_ROLE_FUNCTION;
    return WAVELENS_OTF2(GlobalDefWriter_WriteRegion)(writer_, id, name, name, string(run_.module_of(frame)),
                                                      role, OTF2_PARADIGM_SAMPLING, OTF2_REGION_FLAG_NONE,
                                                      string(run_.strings[row.file]), 0, 0);
  });
}

OTF2_SourceCodeLocationRef Definitions::source_line(const model::Frame& frame) {
  if (frame.file == 0) return OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
  return id_of(lines_, frame.file, frame.line, [&](uint32_t id) {
    return WAVELENS_OTF2(GlobalDefWriter_WriteSourceCodeLocation)(
        writer_, id, string(run_.strings[frame.file]), frame.line);
  });
}

OTF2_CallingContextRef Definitions::context(model::StackId stack) {
  const std::vector<model::PathNode>& nodes = run_.paths.nodes;
  std::vector<model::StackId> missing;
  for (model::StackId id = stack; id != 0 && contexts_[id] == OTF2_UNDEFINED_CALLING_CONTEXT;
       id = nodes[id].parent)
    missing.push_back(id);
  for (; !missing.empty(); missing.pop_back()) {
    const model::PathNode& node = nodes[missing.back()];
    check(WAVELENS_OTF2(GlobalDefWriter_WriteCallingContext)(
        writer_, context_count_, function_region(node.frame), source_line(run_.paths.frames[node.frame]),
        contexts_[node.parent]));
    contexts_[missing.back()] = context_count_++;
  }
  return contexts_[stack];
}

OTF2_AttributeRef Definitions::attribute(std::string_view name, OTF2_Type type) {
  const OTF2_StringRef text = string(name);
  return id_of(attributes_, text, type, [&](uint32_t id) {
    return WAVELENS_OTF2(GlobalDefWriter_WriteAttribute)(writer_, id, text, 0, type);
  });
}

// Each is a class with one member, and both have the same id.
OTF2_MetricRef Definitions::metric(std::string_view name, std::string_view unit, OTF2_MetricMode mode,
                                   OTF2_Type type) {
  const OTF2_StringRef text = string(name);
  return id_of(metrics_, text, mode, [&](uint32_t id) {
    check(WAVELENS_OTF2(GlobalDefWriter_WriteMetricMember)(writer_, id, text, 0, OTF2_METRIC_TYPE_OTHER, mode,
                                                           type, OTF2_BASE_DECIMAL, 0, string(unit)));
    return WAVELENS_OTF2(GlobalDefWriter_WriteMetricClass)(writer_, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
                                                           OTF2_RECORDER_KIND_UNKNOWN);
  });
}

OTF2_MetricRef Definitions::counter(model::TrackId track, model::StringId name) {
  if (const auto known = counters_.find({track, name}); known != counters_.end()) return known->second;
  const std::string_view text = run_.strings[name];
  const analysis::Course course = analysis::course_of(run_.tracks[track].kind, text);
  const OTF2_MetricMode mode = course == analysis::Course::kTotal  ? OTF2_METRIC_ACCUMULATED_START
                               : course == analysis::Course::kRate ? OTF2_METRIC_ABSOLUTE_LAST
                                                                   : OTF2_METRIC_ABSOLUTE_NEXT;
  return counters_[{track, name}] =
             metric(text, analysis::counter_unit(run_, track, text), mode, OTF2_TYPE_DOUBLE);
}

OTF2_MetricRef Definitions::sampled_metric(model::MetricId id) {
  return metric(run_.metrics[id].name, run_.metrics[id].unit, OTF2_METRIC_RELATIVE_LAST, OTF2_TYPE_INT64);
}

// Samples do not all weigh the same, so the period is only the mean.
OTF2_InterruptGeneratorRef Definitions::sampler(model::MetricId metric) {
  return id_of(samplers_, metric, 0, [&](uint32_t id) {
    const model::Metric& row = run_.metrics[metric];
    model::StackTotal all;
    for (const model::StackTotal& total : row.totals) {
      model::add_to(all.value, total.value);
      all.samples += total.samples;
    }
    const bool is_time = row.unit == "ns";
    return WAVELENS_OTF2(GlobalDefWriter_WriteInterruptGenerator)(
        writer_, id, string(row.name),
        is_time ? OTF2_INTERRUPT_GENERATOR_MODE_TIME : OTF2_INTERRUPT_GENERATOR_MODE_COUNT, OTF2_BASE_DECIMAL,
        is_time ? -9 : 0, std::max<int64_t>(all.value / std::max<int64_t>(all.samples, 1), 1));
  });
}

OTF2_SystemTreeNodeRef Definitions::node(const std::string& host) {
  const OTF2_StringRef name = string(host.empty() ? "unknown host" : host);
  return id_of(nodes_, name, 0, [&](uint32_t id) {
    return WAVELENS_OTF2(GlobalDefWriter_WriteSystemTreeNode)(writer_, id, name, string("node"), kRootNode);
  });
}

// That of a process, or with a device that of the process's use of it.
OTF2_LocationGroupRef Definitions::group(model::TrackId owner, int32_t device) {
  const bool is_device = device >= 0;
  const OTF2_LocationGroupRef creator = is_device ? group(owner, -1) : OTF2_UNDEFINED_LOCATION_GROUP;
  return id_of(groups_, owner, device, [&](uint32_t id) {
    const format::Process& process = run_.process_of(owner);
    std::string name = track_name(run_, owner);
    if (process.pid != 0) name += fmt::format(" ({})", process.pid);
    if (process.rank >= 0) name = fmt::format("rank {}: {}", process.rank, name);
    if (is_device) name = fmt::format("GPU {} of {}", device, name);
    return WAVELENS_OTF2(GlobalDefWriter_WriteLocationGroup)(
        writer_, id, string(name),
        is_device ? OTF2_LOCATION_GROUP_TYPE_ACCELERATOR : OTF2_LOCATION_GROUP_TYPE_PROCESS,
        node(process.host), creator);
  });
}

void Definitions::add_location(OTF2_LocationRef location, model::TrackId id, size_t lane,
                               uint64_t event_count) {
  const model::Track& track = run_.tracks[id];
  const bool is_on_gpu = track.parent != model::kNoTrack && track.kind != model::TrackKind::kThread;
  const OTF2_LocationType type = is_on_gpu               ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                 : track.is_of_process() ? OTF2_LOCATION_TYPE_CPU_THREAD
                                                         : OTF2_LOCATION_TYPE_METRIC;
  std::string name = track_name(run_, id);
  if (track.tid != 0 && !track.name.empty()) name += fmt::format(" ({})", track.tid);
  if (lane != 0) name += fmt::format(", overlap {}", lane);
  check(
      WAVELENS_OTF2(GlobalDefWriter_WriteLocation)(writer_, location, string(name), type, event_count,
                                                   group(track.parent == model::kNoTrack ? id : track.parent,
                                                         is_on_gpu ? std::max(track.device, 0) : -1)));
}

}  // namespace wavelens::exporters::otf2
#endif
