#include "import/amd/csv_kinds.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

// The keys of the columns that describe a dispatch.
constexpr std::string_view kNoCounters[] = {"",
                                            "accumvgpr",
                                            "accumvgprcount",
                                            "agentid",
                                            "archvgpr",
                                            "beginns",
                                            "completens",
                                            "correlationid",
                                            "dispatchid",
                                            "dispatchns",
                                            "duration",
                                            "durationns",
                                            "endns",
                                            "endtimestamp",
                                            "fbar",
                                            "gpuid",
                                            "grd",
                                            "gridsize",
                                            "guid",
                                            "index",
                                            "kernelid",
                                            "kernelname",
                                            "lds",
                                            "ldsblocksize",
                                            "ldsperworkgroup",
                                            "node",
                                            "obj",
                                            "pid",
                                            "processid",
                                            "queueid",
                                            "queueindex",
                                            "scr",
                                            "scratchperworkitem",
                                            "scratchsize",
                                            "sgpr",
                                            "sgprcount",
                                            "sig",
                                            "starttimestamp",
                                            "streamid",
                                            "threadid",
                                            "tid",
                                            "unnamed",
                                            "vgpr",
                                            "vgprcount",
                                            "wavesize",
                                            "wgr",
                                            "workgroupsize",
                                            "xccindex"};

// Where one ends in another, the longer is first.
constexpr std::string_view kTableWords[] = {"agent_info",
                                            "counter_collection",
                                            "kernel",
                                            "memory_copy",
                                            "memory_allocation",
                                            "scratch_memory",
                                            "hip_api",
                                            "hsa_api",
                                            "marker_api",
                                            "rccl_api",
                                            "rocdecode_api",
                                            "rocjpeg_api",
                                            "ompt",
                                            "regions",
                                            "domain",
                                            "pc_sampling_host_trap",
                                            "pc_sampling_stochastic",
                                            "hip",
                                            "hsa",
                                            "rccl",
                                            "copy",
                                            "roctx"};

}  // namespace

std::optional<CsvKind> kind_of(const CsvHeader& header) {
  const bool has_times = header.has({"starttimestamp"}) && header.has({"endtimestamp"});
  if (header.has({"kernelname"}) && header.has({"gpuid", "agentid", "dispatchid"}))
    return header.has({"countername"}) && header.has({"countervalue"}) ? CsvKind::kCounters
                                                                       : CsvKind::kDispatches;
  if (has_times && header.has({"domain"}) && header.has({"function"})) return CsvKind::kCalls;
  if (has_times && header.has({"direction"})) return CsvKind::kCopies;
  if (has_times && header.has({"operation"}) && header.has({"allocationsize", "allocflags"}))
    return CsvKind::kMemory;
  if (header.has({"sampletimestamp"}) && header.has({"instruction"})) return CsvKind::kPcSamples;
  if (header.has({"name"}) && header.has({"calls"}) && header.has({"totaldurationns"}))
    return CsvKind::kStats;
  if (header.has({"nodeid"}) && header.has({"agenttype"})) return CsvKind::kAgents;
  if (header.has({"workloadname"}) && header.has({"gpumodel"})) return CsvKind::kSystem;
  if (header.has({"hbmbw"}) && header.has({"fp32flops"})) return CsvKind::kPeaks;
  return std::nullopt;
}

bool is_known_header(const CsvHeader& header) {
  return kind_of(header).has_value();
}

// pmc_perf.csv joins the files of its passes side by side, and numbers the repeats: Wave_Size_1, obj_2.
std::vector<CsvHeader::Column> counter_columns(const CsvHeader& header) {
  std::vector<CsvHeader::Column> columns;
  if (header.has({"kind", "gridsizex"})) return columns;  // rocprofv3 keeps counters in a file of their own
  for (size_t column = 0; column < header.keys.size(); ++column) {
    const std::string_view key = header.keys[column];
    const std::string_view word = key.substr(0, key.find_last_not_of("0123456789") + 1);
    if (std::find(std::begin(kNoCounters), std::end(kNoCounters), word) == std::end(kNoCounters))
      columns.push_back(column);
  }
  return columns;
}

std::string prefix_of(std::string_view file_name) {
  const std::string lower = lower_case(file_name);
  std::string_view rest = lower;
  const auto take = [&](std::string_view end) {
    const bool has_it = rest.ends_with(end);
    if (has_it) rest.remove_suffix(end.size());
    return has_it;
  };
  take(".gz");
  if (!take(".csv") && !take(".tsv")) take(".txt");
  const size_t stem_size = rest.size();
  const bool is_stats = take("stats");
  const bool is_table = (is_stats || take("trace")) && (take("_") || take("."));
  if (!is_table) rest = std::string_view(lower).substr(0, stem_size);
  const bool has_word =
      std::any_of(std::begin(kTableWords), std::end(kTableWords), [&](std::string_view word) {
        return (is_table || word.find('_') != std::string_view::npos) && take(word);
      });
  if (has_word && !take("_")) take(".");
  return std::string(file_name.substr(0, has_word || is_stats ? rest.size() : stem_size));
}

}  // namespace wavelens::importers::amd
