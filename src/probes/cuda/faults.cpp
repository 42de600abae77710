#include "probes/cuda/faults.hpp"

#include "probes/cuda/library.hpp"

namespace wavelens::cuda {

constinit gpu::Witness witness(tracer);

namespace {

using Stream = gpu::Witness::Stream;

// Null unless the error is a kernel's. The runtime's errors have the same numbers as the driver's.
const char* fault_text(int result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      return "illegal memory access";
    case CUDA_ERROR_LAUNCH_TIMEOUT:
      return "a kernel ran for longer than the display allows";
    case CUDA_ERROR_ASSERT:
      return "failed assert";
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
      return "stack overflow or corruption";
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
      return "illegal instruction";
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return "misaligned address";
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
      return "invalid address space";
    case CUDA_ERROR_INVALID_PC:
      return "invalid pc";
    case CUDA_ERROR_LAUNCH_FAILED:
      return "trap, or unspecified launch failure";
    case CUDA_ERROR_ECC_UNCORRECTABLE:
      return "uncorrectable memory error";
    default:
      return nullptr;
  }
}

// Of a call that launches into one stream, or waits for one. A _ptsz function has its twin's parameters.
std::optional<CUstream> stream_in(CUpti_CallbackId id, const void* parameters) {
  if (parameters == nullptr) return std::nullopt;
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return static_cast<const cuLaunchKernel_params*>(parameters)->hStream;
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
      const CUlaunchConfig* config = static_cast<const cuLaunchKernelEx_params*>(parameters)->config;
      return config == nullptr ? nullptr : config->hStream;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return static_cast<const cuLaunchCooperativeKernel_params*>(parameters)->hStream;
    case CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch:
    case CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz:
      return static_cast<const cuGraphLaunch_params*>(parameters)->hStream;
    case CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize:
    case CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz:
      return static_cast<const cuStreamSynchronize_params*>(parameters)->hStream;
    default:
      return std::nullopt;
  }
}

std::optional<Stream> stream_of_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const std::string_view name = data.functionName;
  if (const std::optional<CUstream> stream = stream_in(id, data.functionParams))
    return stream_of(data.context, *stream, name.ends_with("_ptsz"));
  if (name.starts_with("cuCtxSynchronize")) return Stream{reinterpret_cast<uint64_t>(data.context)};
  return std::nullopt;
}

}  // namespace

Stream stream_of(CUcontext context, CUstream stream, bool is_per_thread) {
  if (stream == nullptr) stream = is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  return {reinterpret_cast<uint64_t>(context),
          stream == CU_STREAM_PER_THREAD ? uint64_t{pthread_self()} : reinterpret_cast<uint64_t>(stream)};
}

bool is_fault(int result) {
  return fault_text(result) != nullptr;
}

void witness_result(int result) {
  if (const char* text = fault_text(result)) witness.note_error(text, 0);
}

// In precise mode the driver has waited for the kernel.
void witness_launch_result(int result, uint64_t correlation, const Stream& stream) {
  if (const char* text = fault_text(result)) witness.note_error(text, witness.is_precise() ? correlation : 0);
  if (result == CUDA_SUCCESS && witness.is_precise()) witness.note_settled(stream, tracer.host().ticks());
}

void witness_callback(Role role, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const CUpti_CallbackData& data) {
  const bool is_launch = role == Role::kKernelLaunch || role == Role::kGraphLaunch;
  const bool may_have_stream = domain == CUPTI_CB_DOMAIN_DRIVER_API && (is_launch || role == Role::kWait);
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (data.correlationData != nullptr && role == Role::kWait) *data.correlationData = tracer.host().ticks();
    const std::optional<Stream> stream =
        may_have_stream && is_launch ? stream_of_call(id, data) : std::nullopt;
    const char* kernel = role == Role::kGraphLaunch   ? ""
                         : data.symbolName != nullptr ? data.symbolName
                                                      : "[unnamed kernel]";
    if (stream) witness.note_launch(data.correlationId, *stream, kernel);
    return;
  }
  const int result =
      data.functionReturnValue == nullptr ? 0 : *static_cast<const int*>(data.functionReturnValue);
  if (result == CUDA_SUCCESS && is_launch && !witness.is_precise()) return;
  const std::optional<Stream> stream = may_have_stream ? stream_of_call(id, data) : std::nullopt;
  if (stream && is_launch) return witness_launch_result(result, data.correlationId, *stream);
  witness_result(result);
  if (stream && result == CUDA_SUCCESS && data.correlationData != nullptr)
    witness.note_settled(*stream, *data.correlationData);
}

}  // namespace wavelens::cuda
