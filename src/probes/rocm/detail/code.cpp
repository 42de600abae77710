#include "probes/rocm/detail/code.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "probes/gpu/code_store.hpp"

namespace wavelens::rocm {
namespace {

constinit gpu::CodeStore store;
constinit gpu::HandleMap<const Gpu*> owners;

// As in file:///app#offset=4096&size=512.
uint64_t number_in(const char* uri, const char* key, uint64_t otherwise) {
  const char* fragment = uri == nullptr ? nullptr : std::strrchr(uri, '#');
  const char* found = fragment == nullptr ? nullptr : std::strstr(fragment, key);
  return found == nullptr ? otherwise : std::strtoull(found + std::strlen(key), nullptr, 0);
}

// The descriptor is the program's, so its position stays as it is.
void load_from_file(const CodeObject& object, int file) {
  struct stat status {};
  if (fstat(file, &status) != 0) return;
  const auto whole = static_cast<uint64_t>(status.st_size);
  const uint64_t offset = std::min(number_in(object.uri, "offset=", 0), whole);
  const uint64_t size = std::min(number_in(object.uri, "size=", whole), whole - offset);
  char* bytes = size == 0 ? nullptr : static_cast<char*>(std::malloc(size));
  if (bytes != nullptr && pread(file, bytes, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size))
    store.load(object.code_object_id, {bytes, size});
  std::free(bytes);
}

}  // namespace

void follow_code_object(const CodeObject& object, bool is_loaded) {
  if (!is_loaded) return store.unload(object.code_object_id);
  if (object.storage_type == ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY && object.memory_base != 0) {
    store.load(object.code_object_id,
               {reinterpret_cast<const char*>(object.memory_base), object.memory_size});
  } else if (object.storage_type == ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE) {
    int file = -1;
    std::memcpy(&file, &object.memory_base, sizeof file);  // the two share a place
    load_from_file(object, file);
  }
  const Gpu* device = use_gpu(object.rocp_agent);
  const Locked locked;
  if (const Gpu** owner = owners.find_or_add(reinterpret_cast<const void*>(object.code_object_id)))
    *owner = device;
}

void send_code_once(uint64_t code) {
  store.send_once(code, measurements);
}

const Gpu* gpu_with_code(uint64_t code) {
  const Locked locked;
  const Gpu** owner = owners.find(reinterpret_cast<const void*>(code));
  return owner == nullptr ? nullptr : *owner;
}

}  // namespace wavelens::rocm
