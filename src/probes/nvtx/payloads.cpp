#include "probes/nvtx/payloads.hpp"

#if __has_include(<nvtx3/nvToolsExtPayload.h>)

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtPayload.h>

#include <atomic>
#include <cstring>
#include <span>

#include "probes/nvtx/annotations.hpp"
#include "probes/nvtx/communicators.hpp"

namespace wavelens::nvtx {
namespace {

enum Field : uint8_t { kBytes, kCommunicator, kRanks, kDevice, kDevices, kFieldCount };
constexpr std::string_view kFieldNames[kFieldCount] = {"Message size [bytes]", "NCCL communicator ID",
                                                       "No. of ranks", "CUDA device", "No. of devices"};

// By NCCL's number for a schema: where its payload has each field, plus one.
constinit std::atomic<uint64_t> places[128][kFieldCount] = {};

std::atomic<uint64_t>* places_of(uint64_t schema) {
  const uint64_t index = schema - NVTX_PAYLOAD_SCHEMA_ID_STATIC_START;
  return index < std::size(places) ? places[index] : nullptr;
}

uint64_t register_schema(const Domain* domain, const nvtxPayloadSchemaAttr_t* schema) {
  if (!is_nccl(domain) || schema == nullptr || places_of(schema->schemaId) == nullptr) return 0;
  for (const nvtxPayloadSchemaEntry_t& entry : std::span(schema->entries, schema->numEntries)) {
    for (size_t field = 0; field < kFieldCount && entry.name != nullptr; ++field) {
      if (entry.name == kFieldNames[field]) places_of(schema->schemaId)[field] = entry.offset + 1;
    }
  }
  return schema->schemaId;
}

Payload read_payload(const nvtxPayloadData_t& data) {
  Payload payload;
  const std::atomic<uint64_t>* known = places_of(data.schemaId);
  if (known == nullptr || data.payload == nullptr) return payload;
  const auto read = [&](Field field, auto& value) {
    const uint64_t place = known[field];
    if (place != 0 && place - 1 + sizeof value <= data.size)
      std::memcpy(&value, static_cast<const char*>(data.payload) + place - 1, sizeof value);
  };
  read(kBytes, payload.bytes);
  read(kCommunicator, payload.communicator);
  read(kRanks, payload.ranks);
  read(kDevice, payload.device);
  read(kDevices, payload.devices);
  return payload;
}

int push_payload(const Domain* domain, const nvtxPayloadData_t*, size_t) {
  push(domain, {domain, "[payload]"});
  return NVTX_NO_PUSH_POP_TRACKING;
}

int pop_payload(const Domain* domain, const nvtxPayloadData_t* data, size_t count) {
  // A split tells its parent's size, and may not have its own hash yet.
  if (is_nccl(domain) && data != nullptr && count > 0 && innermost_call().starts_with("ncclCommInit"))
    add_communicator(read_payload(*data));
  pop(domain);
  return NVTX_NO_PUSH_POP_TRACKING;
}

}  // namespace

Payload payload_of(const nvtxEventAttributes_v2& event) {
  if (event.payloadType != NVTX_PAYLOAD_TYPE_EXT || event.reserved0 < 1 || event.payload.ullValue == 0)
    return {};
  return read_payload(*reinterpret_cast<const nvtxPayloadData_t*>(event.payload.ullValue));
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

wavelens::nvtx::Payload wavelens::nvtx::payload_of(const nvtxEventAttributes_v2&) {
  return {};
}

#endif
