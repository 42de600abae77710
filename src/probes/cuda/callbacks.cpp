// What CUPTI tells at once, on the program's threads: API calls, contexts and graph nodes.

#include "probes/cuda/callbacks.hpp"

#include <cstring>

#include "format/ring.hpp"
#include "probes/cuda/activities.hpp"
#include "probes/cuda/call_roles.hpp"
#include "probes/cuda/detail.hpp"
#include "probes/cuda/devices.hpp"
#include "probes/cuda/faults.hpp"
#include "probes/cuda/library.hpp"
#include "probes/gpu/ledger.hpp"

namespace wavelens::cuda {
namespace {

constexpr uint32_t kMostCallbacks = 2048;  // twice what CUDA 13 has
constexpr CUpti_CallbackDomain kDomains[] = {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API};

CUpti_SubscriberHandle subscriber = nullptr;
void* driver_library = nullptr;
Role roles[std::size(kDomains)][kMostCallbacks];

Role* roles_in(CUpti_CallbackDomain domain) {
  return roles[domain == CUPTI_CB_DOMAIN_DRIVER_API ? 1 : 0];
}

gpu::CallKind kind_of(Role role) {
  switch (role) {
    case Role::kKernelLaunch:
    case Role::kTransfer:
      return gpu::CallKind::kSubmit;
    case Role::kGraphLaunch:
      return gpu::CallKind::kGraphLaunch;
    case Role::kWait:
      return gpu::CallKind::kSynchronize;
    default:
      return gpu::CallKind::kOther;
  }
}

// cudaProfilerStart and cudaProfilerStop mark a window only for a user who asked for one.
void prepare_for(Role role) {
  if (role == Role::kManagedAllocation) return enable_migrations();
  if ((tracer.host().session->pauses & ring::kOnHold) == 0) return;
  if (role == Role::kProfilerStop) return tracer.host().api().pause();
  tracer.wake();
  tracer.host().api().resume();
}

void tell_detail(Role role, CUpti_CallbackDomain domain, const CUpti_CallbackData& data, bool is_recorded) {
  const bool concerns_it = role == Role::kKernelLaunch || role == Role::kGraphLaunch ||
                           role == Role::kCaptureBegin || role == Role::kCaptureEnd;
  if (!concerns_it || domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const gpu::Aside aside(tracer);
  detail->on_call(role, data, is_recorded);
}

void on_call(Role role, CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  gpu::Call call{data.functionName, data.correlationId, kind_of(role)};
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (role >= Role::kManagedAllocation) prepare_for(role);
    const bool is_recorded = tracer.enter(call);
    if (is_recorded && role == Role::kKernelLaunch) tracer.expect_work(call.correlation);
    if (detail != nullptr) tell_detail(role, domain, data, is_recorded);
    if (witness.is_on()) witness_callback(role, domain, id, data);
    return;
  }
  if (witness.is_on()) witness_callback(role, domain, id, data);
  if (detail != nullptr) tell_detail(role, domain, data, true);
  const bool submits = call.kind == gpu::CallKind::kSubmit || call.kind == gpu::CallKind::kGraphLaunch;
  const bool has_failed = submits && data.functionReturnValue != nullptr &&
                          *static_cast<const int*>(data.functionReturnValue) != 0;
  if (role == Role::kKernelLaunch && has_failed) tracer.expect_work(0);
  // The migrations of a prefetch do not name their call.
  call.has_work =
      submits && !has_failed && (role != Role::kTransfer || std::strstr(call.name, "Prefetch") == nullptr);
  tracer.leave(call);
}

uint64_t number_of(CUgraphNode node) {
  uint64_t id = 0;
  return cupti.node_id(node, &id) == CUPTI_SUCCESS ? id : 0;
}

void on_context_or_module(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  uint32_t device = 0;
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED && cupti.device_id(data.context, &device) == CUPTI_SUCCESS)
    learn_device(driver_library, device);
  if (detail == nullptr || detail->on_resource == nullptr) return;
  const gpu::Aside aside(tracer);
  detail->on_resource(id, data);
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id != CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && id != CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
    return on_context_or_module(id, data);
  const auto& graph = *static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
  const uint64_t node = number_of(graph.node);
  if (node == 0) return;
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
    return tracer.note_graph_node_copy(node, number_of(graph.originalNode));
  tracer.expect_work(0);  // a launch that is captured runs nothing
  tracer.note_graph_node(node);
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  on_call(roles_in(domain)[id % kMostCallbacks], domain, id, *static_cast<const CUpti_CallbackData*>(data));
}

// Each callback costs the program time. The runtime launches kernels through the driver, so that is enough.
bool is_wanted(Role role, CUpti_CallbackDomain domain) {
  return tracer.wants_all_calls() ||
         (role != Role::kDetail && (role != Role::kKernelLaunch || domain == CUPTI_CB_DOMAIN_DRIVER_API));
}

// Going by name takes in the calls that a newer CUDA has added.
void learn_roles(CUpti_CallbackDomain domain) {
  for (uint32_t id = 1; id < kMostCallbacks; ++id) {
    const char* name = nullptr;
    if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    const Role role = role_of(name);
    if (!is_wanted(role, domain)) continue;
    roles_in(domain)[id] = role;
    cupti.enable_callback(1, subscriber, domain, id);
  }
}

}  // namespace

bool subscribe(void* driver) {
  driver_library = driver;
  return succeeded(cupti.subscribe(&subscriber, on_callback, nullptr));
}

void follow_frequent_calls(bool is_on) {
  for (const CUpti_CallbackDomain domain : kDomains) {
    for (uint32_t id = 1; id < kMostCallbacks; ++id) {
      const Role role = roles_in(domain)[id];
      if (role != Role::kUnwanted && role < Role::kManagement)
        cupti.enable_callback(is_on ? 1 : 0, subscriber, domain, id);
    }
  }
}

void enable_callbacks() {
  for (const CUpti_CallbackDomain domain : kDomains) learn_roles(domain);
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED})
    succeeded(cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id));
  if (detail == nullptr || detail->on_resource == nullptr) return;
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_MODULE_LOADED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING})
    succeeded(cupti.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id));
}

void unsubscribe() {
  cupti.unsubscribe(subscriber);
}

}  // namespace wavelens::cuda
