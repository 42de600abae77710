#include "probes/level_zero/stall_streamer.hpp"

#include <dlfcn.h>

#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {
namespace {

// clang-format off
#define WAVELENS_ZET_FUNCTIONS(F)                                                                           \
  F(zeContextCreate) F(zeContextDestroy) F(zetModuleGetDebugInfo) F(zetMetricGroupGet) F(zetMetricGet)      \
  F(zetMetricGroupGetProperties) F(zetMetricGetProperties) F(zetContextActivateMetricGroups)                \
  F(zetMetricStreamerOpen) F(zetMetricStreamerReadData) F(zetMetricStreamerClose)                           \
  F(zetMetricGroupCalculateMultipleMetricValuesExp)
// clang-format on

constinit struct {
#define WAVELENS_ZET_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  WAVELENS_ZET_FUNCTIONS(WAVELENS_ZET_MEMBER)
#undef WAVELENS_ZET_MEMBER
} metrics{};

constexpr char kRemedy[] =
    "Set the sysctl dev.i915.perf_stream_paranoid or dev.xe.observation_paranoid to 0, and stop other "
    "profilers on the GPU.";

bool check(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_WARNING_DROPPED_DATA)
    tracer.report_loss("the driver dropped stall samples for want of room", "Raise --gpu-sample-cycles.");
  if (result == ZE_RESULT_SUCCESS || result == ZE_RESULT_WARNING_DROPPED_DATA) return true;
  tracer.report_loss(
      gpu::Sentence("a GPU's stalls were not sampled, because %s failed with %#x", call, result).text,
      kRemedy);
  return false;
}

#define CHECKED(function, ...) check(metrics.function(__VA_ARGS__), #function)

// "InstrFetchStall" is "instr_fetch".
gpu::Sentence word_for(std::string_view metric) {
  const auto is_upper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  metric.remove_suffix(std::strlen("Stall"));
  gpu::Sentence word("%s", "");
  size_t size = 0;
  for (size_t index = 0; index < metric.size() && size + 3 < sizeof word.text; ++index) {
    if (index != 0 && is_upper(metric[index]) && !is_upper(metric[index - 1])) word.text[size++] = '_';
    word.text[size++] =
        is_upper(metric[index]) ? static_cast<char>(metric[index] - 'A' + 'a') : metric[index];
  }
  word.text[size] = 0;
  return word;
}

}  // namespace

bool load_metric_api(void* loader) {
  bool has_all = true;
#define LOAD(name) \
  has_all =        \
      has_all && (metrics.name = reinterpret_cast<decltype(metrics.name)>(dlsym(loader, #name))) != nullptr;
  WAVELENS_ZET_FUNCTIONS(LOAD)
#undef LOAD
  return has_all;
}

std::span<char> debug_file_of(ze_module_handle_t module) {
  constexpr auto kFormat = ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF;
  size_t size = 0;
  if (metrics.zetModuleGetDebugInfo(module, kFormat, &size, nullptr) != ZE_RESULT_SUCCESS || size == 0)
    return {};
  void* bytes = std::malloc(size);
  if (bytes != nullptr && metrics.zetModuleGetDebugInfo(module, kFormat, &size,
                                                        static_cast<uint8_t*>(bytes)) == ZE_RESULT_SUCCESS)
    return {static_cast<char*>(bytes), size};
  std::free(bytes);
  return {};
}

bool StallStreamer::find_group() {
  uint32_t count = 0;
  if (metrics.zetMetricGroupGet(device_, &count, nullptr) != ZE_RESULT_SUCCESS || count == 0) return false;
  gpu::Vector<zet_metric_group_handle_t> groups;
  while (groups.size() < count && groups.push(nullptr)) continue;
  count = static_cast<uint32_t>(groups.size());
  if (metrics.zetMetricGroupGet(device_, &count, groups.begin()) != ZE_RESULT_SUCCESS) count = 0;
  for (zet_metric_group_handle_t group : std::span(groups.begin(), count)) {
    zet_metric_group_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
    metrics.zetMetricGroupGetProperties(group, &properties);
    if (std::string_view(properties.name) != "EuStallSampling" ||
        (properties.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) == 0 ||
        properties.metricCount > std::size(terms_))
      continue;
    group_ = group;
    column_count_ = properties.metricCount;
  }
  groups.release();
  return group_ != nullptr;
}

// The columns differ between families, so they go by their names.
bool StallStreamer::define_columns(gpu::Measurements& out) {
  zet_metric_handle_t columns[sizeof terms_ / sizeof *terms_] = {};
  if (!CHECKED(zetMetricGet, group_, &column_count_, columns)) return false;
  for (uint32_t column = 0; column < column_count_; ++column) {
    zet_metric_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_PROPERTIES};
    if (!CHECKED(zetMetricGetProperties, columns[column], &properties)) return false;
    const std::string_view name = properties.name;
    if (name == "IP") address_column_ = column;
    if (name == "Active") terms_[column] = out.define_term(ring::kIssuedTerm);
    if (name.ends_with("Stall")) terms_[column] = out.define_term(word_for(name).text);
  }
  return column_count_ != 0;
}

bool StallStreamer::open(ze_driver_handle_t driver, ze_device_handle_t device, uint32_t period_ns,
                         gpu::Measurements& out) {
  device_ = device;
  if (!find_group()) {
    tracer.report_loss(
        "a GPU's stalls were not sampled, because its driver offers no EuStallSampling",
        "It needs a Data Center GPU Max, or Xe2 or later, and ZET_ENABLE_METRICS=1 left in place.");
    return false;
  }
  const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  // The driver sizes its buffer by the number of reports, up to the most that it can.
  zet_metric_streamer_desc_t stream{ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, nullptr, uint32_t{1} << 20,
                                    period_ns};
  if (!define_columns(out) || !CHECKED(zeContextCreate, driver, &context, &context_)) return false;
  if (CHECKED(zetContextActivateMetricGroups, context_, device, 1, &group_) &&
      CHECKED(zetMetricStreamerOpen, context_, device, group_, &stream, nullptr, &streamer_))
    return true;
  streamer_ = nullptr;
  close();
  return false;
}

void StallStreamer::close() {
  if (streamer_ != nullptr) metrics.zetMetricStreamerClose(streamer_);
  if (context_ != nullptr) {
    metrics.zetContextActivateMetricGroups(context_, device_, 0, nullptr);
    metrics.zeContextDestroy(context_);
  }
  streamer_ = nullptr;
  context_ = nullptr;
}

// A read that is half empty has caught up with the GPU.
void StallStreamer::read(gpu::Vector<ring::GpuPcCount>& counts) {
  constexpr size_t kRoom = size_t{8} << 20;
  constexpr int kMostReads = 16;
  auto* raw = streamer_ == nullptr ? nullptr : static_cast<uint8_t*>(std::malloc(kRoom));
  size_t size = kRoom;
  for (int reads = 0; raw != nullptr && reads < kMostReads && size > kRoom / 2; ++reads) {
    size = kRoom;
    if (!CHECKED(zetMetricStreamerReadData, streamer_, UINT32_MAX, &size, raw) ||
        (size != 0 && !decode({raw, size}, counts))) {
      close();
      break;
    }
  }
  std::free(raw);
}

// Each tile has a set of values, and the sets follow one another. An address is in units of 8 bytes.
bool StallStreamer::decode(std::span<const uint8_t> raw, gpu::Vector<ring::GpuPcCount>& counts) const {
  constexpr auto kValues = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;
  uint32_t sets = 0;
  uint32_t total = 0;
  if (!CHECKED(zetMetricGroupCalculateMultipleMetricValuesExp, group_, kValues, raw.size(), raw.data(), &sets,
               &total, nullptr, nullptr))
    return false;
  if (total == 0) return true;
  auto* sizes = static_cast<uint32_t*>(std::calloc(sets + 1, sizeof(uint32_t)));
  auto* values = static_cast<zet_typed_value_t*>(std::calloc(total, sizeof(zet_typed_value_t)));
  const bool is_decoded = sizes == nullptr || values == nullptr
                              ? check(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "calloc")
                              : CHECKED(zetMetricGroupCalculateMultipleMetricValuesExp, group_, kValues,
                                        raw.size(), raw.data(), &sets, &total, sizes, values);
  for (uint32_t row = 0; is_decoded && values != nullptr && row + column_count_ <= total;
       row += column_count_) {
    const auto address = static_cast<uint32_t>(values[row + address_column_].value.ui64 << 3);
    for (uint32_t column = 0; column < column_count_; ++column) {
      const auto count =
          static_cast<uint32_t>(std::min<uint64_t>(values[row + column].value.ui64, UINT32_MAX));
      if (terms_[column] != 0 && count != 0) counts.push({address, terms_[column], count});
    }
  }
  std::free(sizes);
  std::free(values);
  return is_decoded;
}

}  // namespace wavelens::level_zero
