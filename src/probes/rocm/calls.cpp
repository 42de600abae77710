#include "probes/rocm/calls.hpp"

#include <bit>
#include <utility>

#include "probes/gpu/containers.hpp"
#include "probes/rocm/memory.hpp"
#include "probes/rocm/rccl.hpp"

namespace wavelens::rocm {
namespace {

using gpu::CallKind;
using Number = rocprofiler_tracing_operation_t;

struct Operation {
  const char* name = nullptr;
  Role role = Role::kDetail;
  const Shape* shape = nullptr;
};

using Operations = gpu::Vector<Operation>;  // by the SDK's number

struct OpenCall {
  unsigned depth;
  uint64_t correlation;
  Role role;
  Cause cause;
  uint64_t last_doorbell;
  bool has_work;
  bool is_asking;  // then calls are the probe's own
};

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] constinit thread_local OpenCall open_call{};

CallKind kind_of(Role role) {
  switch (role) {
    case Role::kLaunch:
    case Role::kCopy:
    case Role::kMemset:
      return CallKind::kSubmit;
    case Role::kGraphLaunch:
      return CallKind::kGraphLaunch;
    case Role::kWait:
      return CallKind::kSynchronize;
    case Role::kCollective:
      return CallKind::kCollective;
    default:
      return CallKind::kOther;
  }
}

// Null for one that the SDK did not list.
const Operation* operation_of(const Callback& callback) {
  const auto& all = *static_cast<const Operations*>(callback.subject);
  const auto number = static_cast<size_t>(callback.operation);
  return number < all.size() && all.begin()[number].name != nullptr ? all.begin() + number : nullptr;
}

Cause cause_of(Role role, const Arguments& arguments) {
  if (role != Role::kCopy && role != Role::kMemset)
    return {.host = static_cast<uint64_t>(gpu::HostMemory::kUnknownOrNone)};
  const gpu::HostMemory host = host_memory_of(arguments.target(), arguments.source());
  return {.bytes =
              std::min(static_cast<uint64_t>(arguments.bytes()), Cause::kUnknownBytes) & Cause::kUnknownBytes,
          .direction = static_cast<uint64_t>(arguments.direction()) & 7,
          .host = static_cast<uint64_t>(host) & 3,
          .is_copy = role == Role::kCopy,
          .is_memset = role == Role::kMemset};
}

void follow_memory(OpenCall& open, Role role, const Arguments& arguments, bool is_entry) {
  if (open.depth == 1) follow_host_memory(role, arguments, is_entry);
  if (sdk.version >= kRocm64) return;
  open.is_asking = true;
  follow_pools(role, arguments, is_entry);
  open.is_asking = false;
}

// The HSA calls that HIP makes are only details, whatever they do.
void on_call(const Callback& callback) {
  const Operation* operation = operation_of(callback);
  OpenCall& open = open_call;
  if (operation == nullptr || open.is_asking || !is_ready()) return;
  const Role role = operation->role;
  const Arguments arguments(*operation->shape, callback.payload);
  if (callback.is_entry && ++open.depth == 1) {
    open.correlation = callback.correlation;
    open.role = role;
    open.cause = cause_of(role, arguments);
  }
  const bool is_outermost = open.depth == 1;
  const bool is_recorded = is_outermost || tracer.wants_all_calls();
  const gpu::Call call{operation->name, is_outermost ? callback.correlation : 0,
                       is_outermost ? kind_of(role) : CallKind::kOther, arguments.bytes(),
                       is_outermost && open.has_work};
  if (callback.is_entry && is_recorded) tracer.enter(call);
  follow_memory(open, role, arguments, callback.is_entry);
  if (callback.is_entry) return;
  if (is_recorded) tracer.leave(call);
  if (--open.depth == 0) open = {.last_doorbell = open.last_doorbell};
}

// Its kernels belong to the HIP calls that it makes.
void on_rccl_call(const Callback& callback) {
  const Operation* operation = operation_of(callback);
  if (operation == nullptr || !is_ready()) return;
  const Arguments arguments(*operation->shape, callback.payload);
  follow_rccl_call({operation->name, 0, kind_of(operation->role), arguments.bytes()}, operation->role,
                   arguments, callback.is_entry);
}

// A program that uses HSA itself submits kernels by storing to a signal, which is too common a call to trace.
void write_doorbell(OpenCall& open, uint64_t correlation) {
  if (std::exchange(open.last_doorbell, correlation) == correlation) return;
  const gpu::Call call{"[queue doorbell]", correlation, CallKind::kSubmit, -1, true};
  tracer.enter(call);
  tracer.leave(call);
}

// On the submitting thread, once for each kernel or copy.
int give_cause(uint64_t /*thread*/, rocprofiler_context_id_t,
               rocprofiler_external_correlation_id_request_kind_t, Number, uint64_t internal,
               rocprofiler_user_data_t* external, void*) {
  const ErrnoKept kept;
  if (!is_ready()) return 1;
  OpenCall& open = open_call;
  Cause cause = open.cause;
  if (open.depth == 0) {
    write_doorbell(open, internal);
    cause = {.distance = 1, .host = static_cast<uint64_t>(gpu::HostMemory::kUnknownOrNone)};
  } else if (internal - open.correlation < Cause::kFarthest) {
    cause.distance = (internal - open.correlation + 1) & Cause::kFarthest;
    open.has_work = true;
  }
  // Where HIP splits a transfer, the first part gets all the bytes.
  if (open.cause.bytes != Cause::kUnknownBytes) open.cause.bytes = 0;
  external->value = std::bit_cast<uint64_t>(cause);
  return 0;
}

int add_operation(rocprofiler_callback_tracing_kind_t kind, Number number, void* data) {
  auto& all = *static_cast<Operations*>(data);
  const char* name = nullptr;
  sdk.query_callback_tracing_kind_operation_name(kind, number, &name, nullptr);
  if (name == nullptr || static_cast<int32_t>(number) < 0) return 0;
  while (all.size() <= static_cast<size_t>(number)) {
    if (!all.push({})) return 1;
  }
  all.begin()[number] = {name, role_of(name), &shape_of(name)};
  return 0;
}

bool trace(rocprofiler_callback_tracing_kind_t kind, void (*handle)(const Callback&)) {
  Operations* all = gpu::make_copy(Operations{});
  if (all == nullptr || !succeeded(sdk.iterate_callback_tracing_kind_operations(kind, add_operation, all)))
    return false;
  if (tracer.wants_all_calls()) return subscribe(kind, handle, {}, all);
  gpu::Vector<Number> wanted;
  for (const Operation& operation : *all) {
    if (operation.role != Role::kDetail) wanted.push(static_cast<Number>(&operation - all->begin()));
  }
  const bool is_subscribed = wanted.empty() || subscribe(kind, handle, {wanted.begin(), wanted.size()}, all);
  wanted.release();
  return is_subscribed;
}

}  // namespace

bool trace_calls() {
  for (const auto kind :
       {ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, ROCPROFILER_CALLBACK_TRACING_HIP_COMPILER_API,
        ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API, ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API,
        ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API}) {
    if (!trace(kind, on_call)) return false;
  }
  rocprofiler_external_correlation_id_request_kind_t kinds[] = {
      ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH,
      ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY};
  return (sdk.version < kRocm63 || trace(kRcclCalls, on_rccl_call)) &&
         succeeded(sdk.configure_external_correlation_id_request_service(sdk.work, kinds, std::size(kinds),
                                                                         give_cause, nullptr));
}

uint64_t open_correlation() {
  return open_call.correlation;
}

Role open_role() {
  return open_call.role;
}

}  // namespace wavelens::rocm
