#ifdef WAVELENS_HAS_OTF2
#include "export/otf2/library.hpp"

#include <dlfcn.h>

#include <unordered_map>

#include "base/error.hpp"

namespace wavelens::exporters::otf2 {
namespace {

constexpr const char* kInstall =
    "Install OTF2 3 (Debian: libopen-trace-format2-10, conda-forge: otf2), or add its folder to "
    "LD_LIBRARY_PATH.";

// Its own name, and Debian's. One without a version might be OTF2 2, whose functions take other arguments.
void* open_library() {
  for (const char* name : {"libotf2.so.10", "libopen-trace-format2.so.10"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  throw Error("--format otf2 needs the library libotf2.so.10, which cannot be loaded", kInstall);
}

OTF2_ErrorCode first_failure = OTF2_SUCCESS;

// Some failures to write reach only this, and not the caller.
OTF2_ErrorCode remember_failure(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code, const char*,
                                va_list) {
  if (first_failure == OTF2_SUCCESS && code > OTF2_SUCCESS) first_failure = code;
  return code;
}

OTF2_FlushType always_flush(void*, OTF2_FileType, OTF2_LocationRef, void*, bool) {
  return OTF2_FLUSH;
}

// With one chunk for each buffer, the library writes it out whenever it is full. It would otherwise hold 128
// MB.
void* allocate_chunk(void*, OTF2_FileType, OTF2_LocationRef, void** chunk, uint64_t size) {
  return *chunk != nullptr ? nullptr : *chunk = malloc(size);
}

void free_chunk(void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
  free(*chunk);
  *chunk = nullptr;
}

}  // namespace

void* find_function(const char* name) {
  static void* const library = open_library();
  static std::unordered_map<const char*, void*> functions;
  void*& function = functions[name];
  if (function == nullptr) function = dlsym(library, name);
  if (function == nullptr) throw Error(std::string("the OTF2 library has no function ") + name, kInstall);
  return function;
}

void check(OTF2_ErrorCode status) {
  if (first_failure != OTF2_SUCCESS) status = first_failure;
  if (status == OTF2_SUCCESS) return;
  throw Error(std::string("cannot write the OTF2 archive: ") + WAVELENS_OTF2(Error_GetDescription)(status),
              "Check that its disk has room for it, and for two files for each thread.");
}

OTF2_Archive* open_archive(const std::string& directory, const std::string& name) {
  constexpr uint64_t kChunkBytes = 1 << 20;
  static const OTF2_FlushCallbacks kFlushing{always_flush, nullptr};
  static const OTF2_MemoryCallbacks kMemory{allocate_chunk, free_chunk};
  WAVELENS_OTF2(Error_RegisterCallback)(remember_failure, nullptr);
  OTF2_Archive* const archive =
      checked(WAVELENS_OTF2(Archive_Open)(directory.c_str(), name.c_str(), OTF2_FILEMODE_WRITE, kChunkBytes,
                                          kChunkBytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  check(WAVELENS_OTF2(Archive_SetFlushCallbacks)(archive, &kFlushing, nullptr));
  check(WAVELENS_OTF2(Archive_SetMemoryCallbacks)(archive, &kMemory, nullptr));
  check(WAVELENS_OTF2(Archive_SetSerialCollectiveCallbacks)(archive));
  check(WAVELENS_OTF2(Archive_SetCreator)(archive, "wavelens"));
  check(WAVELENS_OTF2(Archive_OpenEvtFiles)(archive));
  check(WAVELENS_OTF2(Archive_OpenDefFiles)(archive));
  return archive;
}

}  // namespace wavelens::exporters::otf2
#endif
