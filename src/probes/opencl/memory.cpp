// Allocations. A memory object counts as freed when the program lets go of it and of all that was made from
// it.

#include "probes/opencl/memory.hpp"

#include <utility>

#include "probes/gpu/delivery.hpp"
#include "probes/opencl/commands.hpp"

namespace wavelens::opencl {
namespace {

using gpu::HostMemory;
using gpu::MemoryKind;

struct MemoryObject {
  uint32_t references;
  cl_mem parent;  // whose memory it uses
  bool is_pinned;
};

gpu::HandleMap<MemoryObject> objects;
// Each is sorted by start. Blocks of shared memory do not overlap, and mappings seldom do.
gpu::Vector<HostRange> shared_blocks;
gpu::Vector<HostRange> mappings;

uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

HostRange* first_after(const gpu::Vector<HostRange>& ranges, uintptr_t address) {
  return std::partition_point(ranges.begin(), ranges.end(),
                              [&](const HostRange& range) { return range.start <= address; });
}

void insert(gpu::Vector<HostRange>& ranges, const HostRange& range) {
  ranges.insert(first_after(ranges, range.start) - ranges.begin(), range);
}

HostRange range_at(const gpu::Vector<HostRange>& ranges, const void* pointer) {
  const HostRange* after = first_after(ranges, address_of(pointer));
  return after != ranges.begin() && address_of(pointer) - after[-1].start < after[-1].bytes ? after[-1]
                                                                                            : HostRange{};
}

HostRange take(gpu::Vector<HostRange>& ranges, const void* start, cl_mem owner) {
  const gpu::Locked locked(tracer, objects_lock);
  for (HostRange* range = first_after(ranges, address_of(start));
       range != ranges.begin() && (--range)->start == address_of(start);) {
    if (range->owner != owner) continue;
    const HostRange taken = *range;
    ranges.erase(range, range + 1);
    return taken;
  }
  return {};
}

void note_object(TracedCall& call, cl_mem id) {
  const gpu::Aside aside(tracer);
  const auto get_info = next(id).clGetMemObjectInfo;
  const auto flags = ask<cl_mem_flags>(0, get_info, id, CL_MEM_FLAGS);
  const MemoryObject object{1, ask<cl_mem>(nullptr, get_info, id, CL_MEM_ASSOCIATED_MEMOBJECT),
                            (flags & CL_MEM_ALLOC_HOST_PTR) != 0};
  if (const gpu::Locked locked(tracer, objects_lock); MemoryObject* place = objects.find_or_add(id)) {
    *place = object;
    if (MemoryObject* parent = objects.find(object.parent)) ++parent->references;
  }
  if (object.parent != nullptr) return;
  const int64_t bytes = ask<int64_t>(-1, get_info, id, CL_MEM_SIZE);
  const bool is_hosts = (flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
  call.set_bytes(bytes);
  const gpu::DeviceKey device = first_device_of(ask<cl_context>(nullptr, get_info, id, CL_MEM_CONTEXT));
  gpu::Delivery(tracer).add_allocation({call.correlation(), 0, 0, device},
                                       is_hosts ? MemoryKind::kPinned : MemoryKind::kDevice, address_of(id),
                                       bytes);
}

template <auto Entry>
const char* name_of = nullptr;

template <auto Entry, class Owner, class... Rest>
cl_mem create_object(Owner owner, Rest... rest) {
  TracedCall call({name_of<Entry>, tracer.new_correlation()});
  cl_mem id = (next(owner).*Entry)(owner, rest...);
  if (id != nullptr) note_object(call, id);
  return id;
}

template <auto Entry>
void add_creator(cl_icd_dispatch& hooks, const char* name) {
  name_of<Entry> = name;
  hooks.*Entry = create_object<Entry>;
}

cl_int retain_object(cl_mem id) {
  const TracedCall call = minor_call("clRetainMemObject");
  if (const gpu::Locked locked(tracer, objects_lock); MemoryObject* object = objects.find(id))
    ++object->references;
  return next(id).clRetainMemObject(id);
}

// Returns the object whose memory that frees, if any.
cl_mem drop_reference(cl_mem id) {
  const gpu::Locked locked(tracer, objects_lock);
  for (MemoryObject* object = objects.find(id); object != nullptr && --object->references == 0;
       object = objects.find(id)) {
    cl_mem parent = object->parent;
    objects.erase(id);
    mappings.erase_if([&](const HostRange& range) { return range.owner == id; });
    if (parent == nullptr) return id;
    id = parent;
  }
  return nullptr;
}

// A free is written before the driver can give the address to another thread.
cl_int release_object(cl_mem id) {
  const TracedCall call({"clReleaseMemObject", tracer.new_correlation()});
  if (cl_mem freed = drop_reference(id))
    gpu::Delivery(tracer).add_free({call.correlation()}, address_of(freed));
  return next(id).clReleaseMemObject(id);
}

void* allocate_shared(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  const auto bytes = static_cast<int64_t>(size);
  const TracedCall call({"clSVMAlloc", tracer.new_correlation(), gpu::CallKind::kOther, bytes});
  void* block = next(context).clSVMAlloc(context, flags, size, alignment);
  if (block == nullptr) return nullptr;
  gpu::Delivery(tracer).add_allocation({call.correlation(), 0, 0, first_device_of(context)},
                                       MemoryKind::kManaged, address_of(block), bytes);
  const gpu::Locked locked(tracer, objects_lock);
  insert(shared_blocks, {address_of(block), size});
  return block;
}

void note_shared_free(uint64_t correlation, const void* block) {
  if (take(shared_blocks, block, nullptr).bytes != 0)
    gpu::Delivery(tracer).add_free({correlation}, address_of(block));
}

void free_shared(cl_context context, void* block) {
  const TracedCall call({"clSVMFree", tracer.new_correlation()});
  note_shared_free(call.correlation(), block);
  next(context).clSVMFree(context, block);
}

// With a function of its own, the program frees the blocks itself.
cl_int free_shared_later(cl_command_queue queue, cl_uint block_count, void** blocks,
                         void (*function)(cl_command_queue, cl_uint, void**, void*), void* data,
                         cl_uint count, const cl_event* waits, cl_event* event) {
  const TracedCall call({"clEnqueueSVMFree", tracer.new_correlation()});
  const cl_int error =
      next(queue).clEnqueueSVMFree(queue, block_count, blocks, function, data, count, waits, event);
  if (error != CL_SUCCESS || function != nullptr) return error;
  for (const void* block : std::span(blocks, block_count)) note_shared_free(call.correlation(), block);
  return error;
}

}  // namespace

void add_mapping(HostRange mapping) {
  const gpu::Locked locked(tracer, objects_lock);
  const MemoryObject* object = objects.find(mapping.owner);
  if (object != nullptr && object->is_pinned) mapping.host = HostMemory::kPinned;
  insert(mappings, mapping);
}

HostRange take_mapping(const void* start, cl_mem owner) {
  return take(mappings, start, owner);
}

bool is_shared_memory(const void* address) {
  const gpu::Locked locked(tracer, objects_lock);
  return range_at(shared_blocks, address).bytes != 0;
}

// OpenCL's only way to pinned memory is to map an object that was made with CL_MEM_ALLOC_HOST_PTR.
HostMemory host_memory_at(const void* address) {
  const gpu::Locked locked(tracer, objects_lock);
  if (const HostRange mapping = range_at(mappings, address); mapping.bytes != 0) return mapping.host;
  return range_at(shared_blocks, address).bytes != 0 ? HostMemory::kUnknownOrNone : HostMemory::kPageable;
}

#define ADD(function) add_creator<&cl_icd_dispatch::function>(hooks, #function)

void add_memory_hooks(cl_icd_dispatch& hooks) {
  ADD(clCreateBuffer), ADD(clCreateBufferWithProperties), ADD(clCreateSubBuffer), ADD(clCreatePipe);
  ADD(clCreateImage), ADD(clCreateImageWithProperties), ADD(clCreateImage2D), ADD(clCreateImage3D);
  hooks.clRetainMemObject = retain_object;
  hooks.clReleaseMemObject = release_object;
  hooks.clSVMAlloc = allocate_shared;
  hooks.clSVMFree = free_shared;
  hooks.clEnqueueSVMFree = free_shared_later;
}

}  // namespace wavelens::opencl
