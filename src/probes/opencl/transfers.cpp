// Copies, fills and mappings. Every hook ends in the same three arguments: a list of events to wait for, and
// the place for the command's own.

#include "probes/opencl/commands.hpp"
#include "probes/opencl/memory.hpp"

namespace wavelens::opencl {
namespace {

using gpu::Direction;
using Id = cl_command_queue;
using Point = const size_t*;
using Waits = const cl_event*;

int64_t volume(Point region) {
  return static_cast<int64_t>(region[0] * region[1] * region[2]);
}

int64_t image_bytes(cl_mem image, Point region) {
  const auto element = ask<int64_t>(0, next(image).clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  return element == 0 ? -1 : element * volume(region);
}

Command download(const void* target, int64_t bytes) {
  return Command::copy(Direction::kToHost, bytes, host_memory_at(target));
}

Command upload(const void* source, int64_t bytes) {
  return Command::copy(Direction::kToDevice, bytes, host_memory_at(source));
}

// A buffer that was made with CL_MEM_ALLOC_HOST_PTR lives on the host.
Command between(cl_mem source, cl_mem target, int64_t bytes) {
  const auto is_on_host = [](cl_mem id) {
    return (ask<cl_mem_flags>(0, next(id).clGetMemObjectInfo, id, CL_MEM_FLAGS) & CL_MEM_ALLOC_HOST_PTR) != 0;
  };
  const bool is_from_host = is_on_host(source);
  const bool is_to_host = is_on_host(target);
  return Command::copy(
      gpu::direction_of(is_from_host, is_to_host), bytes,
      is_from_host || is_to_host ? gpu::HostMemory::kPinned : gpu::HostMemory::kUnknownOrNone);
}

void add_buffer_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueReadBuffer = [](Id id, cl_mem buffer, cl_bool blocks, size_t at, size_t size, void* host,
                                 cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueReadBuffer", id, {waits, count}, event, blocks);
    return call.finish(
        next(id).clEnqueueReadBuffer(id, buffer, blocks, at, size, host, count, waits, call.event()),
        [&] { return download(host, size); });
  };
  hooks.clEnqueueWriteBuffer = [](Id id, cl_mem buffer, cl_bool blocks, size_t at, size_t size,
                                  const void* host, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueWriteBuffer", id, {waits, count}, event, blocks);
    return call.finish(
        next(id).clEnqueueWriteBuffer(id, buffer, blocks, at, size, host, count, waits, call.event()),
        [&] { return upload(host, size); });
  };
  hooks.clEnqueueCopyBuffer = [](Id id, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
                                 cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueCopyBuffer", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueCopyBuffer(id, source, target, from, to, size, count, waits, call.event()),
        [&] { return between(source, target, size); });
  };
  hooks.clEnqueueFillBuffer = [](Id id, cl_mem buffer, const void* pattern, size_t pattern_size, size_t at,
                                 size_t size, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueFillBuffer", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueFillBuffer(id, buffer, pattern, pattern_size, at, size, count, waits, call.event()),
        [&] { return Command::fill(size); });
  };
}

void add_rectangle_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueReadBufferRect = [](Id id, cl_mem buffer, cl_bool blocks, Point from, Point to, Point region,
                                     size_t row, size_t slice, size_t host_row, size_t host_slice, void* host,
                                     cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueReadBufferRect", id, {waits, count}, event, blocks);
    return call.finish(
        next(id).clEnqueueReadBufferRect(id, buffer, blocks, from, to, region, row, slice, host_row,
                                         host_slice, host, count, waits, call.event()),
        [&] { return download(host, volume(region)); });
  };
  hooks.clEnqueueWriteBufferRect =
      [](Id id, cl_mem buffer, cl_bool blocks, Point to, Point from, Point region, size_t row, size_t slice,
         size_t host_row, size_t host_slice, const void* host, cl_uint count, Waits waits, cl_event* event) {
        Submission call("clEnqueueWriteBufferRect", id, {waits, count}, event, blocks);
        return call.finish(
            next(id).clEnqueueWriteBufferRect(id, buffer, blocks, to, from, region, row, slice, host_row,
                                              host_slice, host, count, waits, call.event()),
            [&] { return upload(host, volume(region)); });
      };
  hooks.clEnqueueCopyBufferRect = [](Id id, cl_mem source, cl_mem target, Point from, Point to, Point region,
                                     size_t row, size_t slice, size_t target_row, size_t target_slice,
                                     cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueCopyBufferRect", id, {waits, count}, event);
    return call.finish(next(id).clEnqueueCopyBufferRect(id, source, target, from, to, region, row, slice,
                                                        target_row, target_slice, count, waits, call.event()),
                       [&] { return between(source, target, volume(region)); });
  };
}

void add_image_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueReadImage = [](Id id, cl_mem image, cl_bool blocks, Point at, Point region, size_t row,
                                size_t slice, void* host, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueReadImage", id, {waits, count}, event, blocks);
    return call.finish(next(id).clEnqueueReadImage(id, image, blocks, at, region, row, slice, host, count,
                                                   waits, call.event()),
                       [&] { return download(host, image_bytes(image, region)); });
  };
  hooks.clEnqueueWriteImage = [](Id id, cl_mem image, cl_bool blocks, Point at, Point region, size_t row,
                                 size_t slice, const void* host, cl_uint count, Waits waits,
                                 cl_event* event) {
    Submission call("clEnqueueWriteImage", id, {waits, count}, event, blocks);
    return call.finish(next(id).clEnqueueWriteImage(id, image, blocks, at, region, row, slice, host, count,
                                                    waits, call.event()),
                       [&] { return upload(host, image_bytes(image, region)); });
  };
  hooks.clEnqueueCopyImage = [](Id id, cl_mem source, cl_mem target, Point from, Point to, Point region,
                                cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueCopyImage", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueCopyImage(id, source, target, from, to, region, count, waits, call.event()),
        [&] { return between(source, target, image_bytes(source, region)); });
  };
  hooks.clEnqueueCopyImageToBuffer = [](Id id, cl_mem image, cl_mem buffer, Point from, Point region,
                                        size_t to, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueCopyImageToBuffer", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueCopyImageToBuffer(id, image, buffer, from, region, to, count, waits, call.event()),
        [&] { return between(image, buffer, image_bytes(image, region)); });
  };
  hooks.clEnqueueCopyBufferToImage = [](Id id, cl_mem buffer, cl_mem image, size_t from, Point to,
                                        Point region, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueCopyBufferToImage", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueCopyBufferToImage(id, buffer, image, from, to, region, count, waits, call.event()),
        [&] { return between(buffer, image, image_bytes(image, region)); });
  };
  hooks.clEnqueueFillImage = [](Id id, cl_mem image, const void* colour, Point at, Point region,
                                cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueFillImage", id, {waits, count}, event);
    return call.finish(next(id).clEnqueueFillImage(id, image, colour, at, region, count, waits, call.event()),
                       [&] { return Command::fill(image_bytes(image, region)); });
  };
}

// A mapping brings the data to the host unless it is all to be overwritten, and its end takes back what may
// have been written. Mappings are followed in a pause too.
void finish_mapping(Submission& call, const void* start, cl_mem owner, cl_map_flags flags, int64_t bytes) {
  const bool may_write = flags != CL_MAP_READ;
  add_mapping({.start = reinterpret_cast<uintptr_t>(start),
               .bytes = static_cast<size_t>(std::max<int64_t>(bytes, 1)),
               .owner = owner,
               .written_bytes = may_write ? bytes : -1});
  call.finish(CL_SUCCESS, [&] {
    return (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0 ? Command{} : download(start, bytes);
  });
}

cl_int finish_unmapping(Submission& call, cl_int error, const void* start, cl_mem owner) {
  const HostRange mapping = error == CL_SUCCESS ? take_mapping(start, owner) : HostRange{};
  return call.finish(error, [&] {
    return mapping.written_bytes < 0
               ? Command{}
               : Command::copy(Direction::kToDevice, mapping.written_bytes, mapping.host);
  });
}

void add_mapping_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueMapBuffer = [](Id id, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t at,
                                size_t size, cl_uint count, Waits waits, cl_event* event, cl_int* error) {
    Submission call("clEnqueueMapBuffer", id, {waits, count}, event, blocks);
    void* start =
        next(id).clEnqueueMapBuffer(id, buffer, blocks, flags, at, size, count, waits, call.event(), error);
    if (start != nullptr) finish_mapping(call, start, buffer, flags, size);
    return start;
  };
  hooks.clEnqueueMapImage = [](Id id, cl_mem image, cl_bool blocks, cl_map_flags flags, Point at,
                               Point region, size_t* row, size_t* slice, cl_uint count, Waits waits,
                               cl_event* event, cl_int* error) {
    Submission call("clEnqueueMapImage", id, {waits, count}, event, blocks);
    void* start = next(id).clEnqueueMapImage(id, image, blocks, flags, at, region, row, slice, count, waits,
                                             call.event(), error);
    if (start != nullptr) finish_mapping(call, start, image, flags, image_bytes(image, region));
    return start;
  };
  hooks.clEnqueueUnmapMemObject = [](Id id, cl_mem owner, void* start, cl_uint count, Waits waits,
                                     cl_event* event) {
    Submission call("clEnqueueUnmapMemObject", id, {waits, count}, event);
    return finish_unmapping(
        call, next(id).clEnqueueUnmapMemObject(id, owner, start, count, waits, call.event()), start, owner);
  };
  hooks.clEnqueueSVMMap = [](Id id, cl_bool blocks, cl_map_flags flags, void* start, size_t size,
                             cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueSVMMap", id, {waits, count}, event, blocks);
    const cl_int error = next(id).clEnqueueSVMMap(id, blocks, flags, start, size, count, waits, call.event());
    if (error == CL_SUCCESS) finish_mapping(call, start, nullptr, flags, size);
    return error;
  };
  hooks.clEnqueueSVMUnmap = [](Id id, void* start, cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueSVMUnmap", id, {waits, count}, event);
    return finish_unmapping(call, next(id).clEnqueueSVMUnmap(id, start, count, waits, call.event()), start,
                            nullptr);
  };
}

// Shared virtual memory counts as the device's.
Command shared_copy(const void* source, const void* target, int64_t bytes) {
  const bool is_from_host = !is_shared_memory(source);
  const bool is_to_host = !is_shared_memory(target);
  return Command::copy(gpu::direction_of(is_from_host, is_to_host), bytes,
                       host_memory_at(is_from_host ? source : target));
}

// How much a migration moves depends on where the memory was, which only the driver knows.
Command migration(cl_mem_migration_flags flags) {
  return Command::copy((flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Direction::kToHost : Direction::kToDevice,
                       -1);
}

void add_shared_memory_hooks(cl_icd_dispatch& hooks) {
  hooks.clEnqueueSVMMemcpy = [](Id id, cl_bool blocks, void* target, const void* source, size_t size,
                                cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueSVMMemcpy", id, {waits, count}, event, blocks);
    return call.finish(
        next(id).clEnqueueSVMMemcpy(id, blocks, target, source, size, count, waits, call.event()),
        [&] { return shared_copy(source, target, size); });
  };
  hooks.clEnqueueSVMMemFill = [](Id id, void* target, const void* pattern, size_t pattern_size, size_t size,
                                 cl_uint count, Waits waits, cl_event* event) {
    Submission call("clEnqueueSVMMemFill", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueSVMMemFill(id, target, pattern, pattern_size, size, count, waits, call.event()),
        [&] { return Command::fill(size); });
  };
  hooks.clEnqueueSVMMigrateMem = [](Id id, cl_uint block_count, const void** blocks, const size_t* sizes,
                                    cl_mem_migration_flags flags, cl_uint count, Waits waits,
                                    cl_event* event) {
    Submission call("clEnqueueSVMMigrateMem", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueSVMMigrateMem(id, block_count, blocks, sizes, flags, count, waits, call.event()),
        [&] { return migration(flags); });
  };
  hooks.clEnqueueMigrateMemObjects = [](Id id, cl_uint object_count, const cl_mem* objects,
                                        cl_mem_migration_flags flags, cl_uint count, Waits waits,
                                        cl_event* event) {
    Submission call("clEnqueueMigrateMemObjects", id, {waits, count}, event);
    return call.finish(
        next(id).clEnqueueMigrateMemObjects(id, object_count, objects, flags, count, waits, call.event()),
        [&] { return migration(flags); });
  };
}

}  // namespace

void add_transfer_hooks(cl_icd_dispatch& hooks) {
  add_buffer_hooks(hooks);
  add_rectangle_hooks(hooks);
  add_image_hooks(hooks);
  add_mapping_hooks(hooks);
  add_shared_memory_hooks(hooks);
}

}  // namespace wavelens::opencl
