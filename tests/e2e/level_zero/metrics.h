// The test driver's stall sampling. MODULE_FILE names each module's ELF file, and each launch gives the
// reports in STALLS: rows of an address in units of 8 bytes, and a count for each other column.
#pragma once

#include <level_zero/zet_ddi.h>

#include "engine.h"

static const char* const kColumns[] = {"IP",        "Active",    "PSDepStall",
                                       "SendStall", "SbidStall", "InstrFetchStall"};
enum { kColumnCount = sizeof kColumns / sizeof *kColumns };
static const char* const kGroups[] = {"ComputeBasic", "EuStallSampling"};
static bool is_group_active, is_streaming;
static int unread_launches;

static int give_all(const char* const* names, uint32_t size, uint32_t* count, const void** out) {
  for (uint32_t i = 0; out != NULL && i < *count && i < size; ++i) out[i] = names[i];
  *count = size;
  return ZE_RESULT_SUCCESS;
}

static int get_metric_groups(void* device, uint32_t* count, const void** out) {
  if (getenv("ZET_ENABLE_METRICS") == NULL) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  return give_all(kGroups, getenv("STALLS") != NULL ? 2 : 1, count, out);
}

static int describe_group(const char* group, zet_metric_group_properties_t* out) {
  strcpy(out->name, group);
  out->samplingType = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
  out->metricCount = kColumnCount;
  return ZE_RESULT_SUCCESS;
}

static int get_metrics(const char* group, uint32_t* count, const void** out) {
  return give_all(kColumns, kColumnCount, count, out);
}

static int describe_metric(const char* metric, zet_metric_properties_t* out) {
  strcpy(out->name, metric);
  return ZE_RESULT_SUCCESS;
}

static int activate_groups(Context* context, void* device, uint32_t count, const char** groups) {
  REQUIRE(context->is_live && !is_streaming);
  is_group_active = count == 1;
  return ZE_RESULT_SUCCESS;
}

static int open_streamer(Context* context, void* device, const char* group, zet_metric_streamer_desc_t* desc,
                         void* event, void** out) {
  LOCKED;
  REQUIRE(is_group_active && !is_streaming && group == kGroups[1] && desc->samplingPeriod != 0);
  if (getenv("PARANOID") != NULL) return ZE_RESULT_ERROR_UNKNOWN;
  *out = &is_streaming;
  is_streaming = true;
  return ZE_RESULT_SUCCESS;
}

static int close_streamer(void* streamer) {
  LOCKED;
  REQUIRE(is_streaming);
  return is_streaming = false;
}

static int read_streamer(void* streamer, uint32_t most, size_t* size, uint64_t* out) {
  LOCKED;
  REQUIRE(is_streaming);
  size_t used = 0;
  for (; unread_launches > 0; --unread_launches) {
    for (char* rest = getenv("STALLS"); *rest != 0; out[used++] = strtoull(rest, &rest, 0))
      REQUIRE((used + 1) * sizeof *out <= *size);
  }
  *size = used * sizeof *out;
  return ZE_RESULT_SUCCESS;
}

static int calculate(void* group, int type, size_t size, const uint64_t* raw, uint32_t* sets, uint32_t* total,
                     uint32_t* sizes, zet_typed_value_t* values) {
  const uint32_t count = size / sizeof *raw;
  REQUIRE(values == NULL || (*total >= count && *sets == 1));
  for (uint32_t i = 0; values != NULL && i < count; ++i)
    values[i] = (zet_typed_value_t){ZET_VALUE_TYPE_UINT64, {.ui64 = raw[i]}};
  if (sizes != NULL) *sizes = count;
  *sets = 1, *total = count;
  return ZE_RESULT_SUCCESS;
}

static int get_debug_file(void* module, int format, size_t* size, uint8_t* out) {
  FILE* file = getenv("MODULE_FILE") == NULL ? NULL : fopen(getenv("MODULE_FILE"), "rb");
  if (file == NULL) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (out == NULL) fseek(file, 0, SEEK_END);
  *size = out == NULL ? (size_t)ftell(file) : fread(out, 1, *size, file);
  return fclose(file);
}
