// Calls that are only recorded. They are left alone unless all calls are wanted.

#include "probes/opencl/probe.hpp"

namespace wavelens::opencl {
namespace {

template <auto Entry>
const char* name_of = nullptr;

template <auto Entry, class Result, class Object, class... Rest>
Result pass_on(Object object, Rest... rest) {
  const TracedCall call({name_of<Entry>});
  return (next(object).*Entry)(object, rest...);
}

template <auto Entry>
void add(cl_icd_dispatch& hooks, const char* name) {
  name_of<Entry> = name;
  hooks.*Entry = pass_on<Entry>;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, size_t, void*), void* data,
                          cl_int* error) {
  const TracedCall call({"clCreateContext"});
  const void* object = count != 0 && devices != nullptr ? devices[0] : nullptr;
  for (const cl_context_properties* each = properties; each != nullptr && each[0] != 0; each += 2) {
    if (each[0] == CL_CONTEXT_PLATFORM) object = reinterpret_cast<const void*>(each[1]);
  }
  return next(object).clCreateContext(properties, count, devices, notify, data, error);
}

}  // namespace

#define ADD(function) add<&cl_icd_dispatch::function>(hooks, #function)

void add_plain_hooks(cl_icd_dispatch& hooks) {
  ADD(clEnqueueMarker), ADD(clEnqueueBarrier), ADD(clEnqueueWaitForEvents);
  ADD(clEnqueueMarkerWithWaitList), ADD(clEnqueueBarrierWithWaitList), ADD(clFlush);
  ADD(clEnqueueAcquireGLObjects), ADD(clEnqueueReleaseGLObjects);
  if (!tracer.wants_all_calls()) return;

  hooks.clCreateContext = create_context;
  ADD(clGetPlatformInfo), ADD(clGetDeviceIDs), ADD(clGetDeviceInfo), ADD(clCreateSubDevices);
  ADD(clRetainDevice), ADD(clReleaseDevice), ADD(clGetDeviceAndHostTimer), ADD(clGetHostTimer);
  ADD(clRetainContext), ADD(clSetContextDestructorCallback), ADD(clRetainCommandQueue);
  ADD(clSetDefaultDeviceCommandQueue), ADD(clGetSupportedImageFormats), ADD(clGetMemObjectInfo);
  ADD(clGetImageInfo), ADD(clGetPipeInfo), ADD(clSetMemObjectDestructorCallback);
  ADD(clCreateSampler), ADD(clCreateSamplerWithProperties), ADD(clRetainSampler), ADD(clReleaseSampler);
  ADD(clGetSamplerInfo), ADD(clCreateProgramWithSource), ADD(clCreateProgramWithBinary);
  ADD(clCreateProgramWithBuiltInKernels), ADD(clCreateProgramWithIL), ADD(clRetainProgram);
  ADD(clReleaseProgram), ADD(clBuildProgram), ADD(clCompileProgram), ADD(clLinkProgram);
  ADD(clUnloadPlatformCompiler), ADD(clGetProgramInfo), ADD(clGetProgramBuildInfo);
  ADD(clSetProgramReleaseCallback), ADD(clSetProgramSpecializationConstant), ADD(clCreateKernel);
  ADD(clCreateKernelsInProgram), ADD(clCloneKernel), ADD(clRetainKernel), ADD(clReleaseKernel);
  ADD(clSetKernelArg), ADD(clSetKernelArgSVMPointer), ADD(clSetKernelExecInfo), ADD(clGetKernelInfo);
  ADD(clGetKernelArgInfo), ADD(clGetKernelWorkGroupInfo), ADD(clGetKernelSubGroupInfo);
  ADD(clSetEventCallback), ADD(clRetainEvent);
  ADD(clReleaseEvent), ADD(clCreateFromGLBuffer), ADD(clCreateFromGLTexture), ADD(clCreateFromGLRenderbuffer);
}

}  // namespace wavelens::opencl
