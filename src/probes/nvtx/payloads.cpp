#include "probes/nvtx/payloads.hpp"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtPayload.h>

#include <atomic>
#include <cstring>
#include <span>

#include "probes/nvtx/annotations.hpp"

namespace wavelens::nvtx {
namespace {

// By NCCL's number for a schema: where its payload has the size, plus one.
constinit std::atomic<uint64_t> size_places[128] = {};

std::atomic<uint64_t>* size_place_of(uint64_t schema) {
  const uint64_t index = schema - NVTX_PAYLOAD_SCHEMA_ID_STATIC_START;
  return index < std::size(size_places) ? &size_places[index] : nullptr;
}

uint64_t register_schema(const Domain* domain, const nvtxPayloadSchemaAttr_t* schema) {
  if (!is_nccl(domain) || schema == nullptr || size_place_of(schema->schemaId) == nullptr) return 0;
  for (const nvtxPayloadSchemaEntry_t& entry : std::span(schema->entries, schema->numEntries)) {
    if (entry.name != nullptr && std::strcmp(entry.name, "Message size [bytes]") == 0)
      *size_place_of(schema->schemaId) = entry.offset + 1;
  }
  return schema->schemaId;
}

int push_payload(const Domain* domain, const nvtxPayloadData_t*, size_t) {
  push(domain, {domain, "[payload]"});
  return NVTX_NO_PUSH_POP_TRACKING;
}

int pop_payload(const Domain* domain, const nvtxPayloadData_t*, size_t) {
  pop(domain);
  return NVTX_NO_PUSH_POP_TRACKING;
}

}  // namespace

int64_t message_bytes(const nvtxEventAttributes_v2& event) {
  if (event.payloadType != NVTX_PAYLOAD_TYPE_EXT || event.reserved0 < 1 || event.payload.ullValue == 0)
    return -1;
  const auto& data = *reinterpret_cast<const nvtxPayloadData_t*>(event.payload.ullValue);
  const std::atomic<uint64_t>* known = size_place_of(data.schemaId);
  const uint64_t place = known != nullptr ? known->load() : 0;
  int64_t bytes = -1;
  if (place != 0 && place - 1 + sizeof bytes <= data.size)
    std::memcpy(&bytes, static_cast<const char*>(data.payload) + place - 1, sizeof bytes);
  return bytes;
}

}  // namespace wavelens::nvtx

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t* module) {
  using namespace wavelens::nvtx;
  if (module->moduleId != NVTX_EXT_PAYLOAD_MODULEID || module->segmentsCount == 0 ||
      module->segments->slotCount <= NVTX3EXT_CBID_nvtxRangePopPayload || !connect())
    return 0;
  intptr_t* slots = module->segments->functionSlots;
  slots[NVTX3EXT_CBID_nvtxPayloadSchemaRegister] = reinterpret_cast<intptr_t>(register_schema);
  slots[NVTX3EXT_CBID_nvtxRangePushPayload] = reinterpret_cast<intptr_t>(push_payload);
  slots[NVTX3EXT_CBID_nvtxRangePopPayload] = reinterpret_cast<intptr_t>(pop_payload);
  return 1;
}

#else

int64_t wavelens::nvtx::message_bytes(const nvtxEventAttributes_v2&) {
  return -1;
}

#endif
