#include "probes/rocm/joining.hpp"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {
namespace {

using OfferTables = int (*)(const char*, void*, uint32_t, void**, uint64_t, void*);

constexpr int kNoTools = 1;
constexpr char kTools[] = "ROCP_TOOL_LIBRARIES";
constexpr char kChosenSdk[] = "ROCPROFILER_REGISTER_LIBRARY";
constexpr char kForceLoad[] = "ROCPROFILER_REGISTER_FORCE_LOAD";
constexpr const char* kSdkNames[] = {"librocprofiler-sdk.so", "librocprofiler-sdk.so.1",
                                     "librocprofiler-sdk.so.0"};  // a wheel may keep just the soname

constinit std::atomic<bool> is_attempting = false;
constinit std::atomic<bool> has_joined = false;
constinit std::atomic<bool> has_insisted = false;
constinit std::atomic<bool> is_only_tool = false;

// Puts the probe in the SDK's list of tools for a moment. Holding back keeps that from being a reason to
// start the SDK. The SDK itself changes the environment as it starts, so threads are in no new danger from
// this.
class Listing {
 public:
  // The SDK finds a loaded library by its soname, and ignores what follows the list's last colon.
  void add(bool holds_back_sdk) {
    constexpr char kEntry[] = ":libwavelens_rocm.so:";
    const char* others = std::getenv(kTools);
    const size_t size = others == nullptr ? 0 : std::strlen(others);
    char* list = static_cast<char*>(std::malloc(size + sizeof kEntry));
    if (list == nullptr) return;
    end_of_others_ = others == nullptr ? nullptr : list + size;
    if (others != nullptr) std::memcpy(list, others, size + 1);
    std::memcpy(list + size, kEntry, sizeof kEntry);
    is_holding_back_ = holds_back_sdk && std::getenv(kForceLoad) == nullptr;
    if (is_holding_back_) setenv(kForceLoad, "0", 1);
    setenv(kTools, list, 1);
    list_ = list;
  }

  void remove() {
    char* list = list_.exchange(nullptr);
    if (list == nullptr) return;
    if (end_of_others_ != nullptr) *end_of_others_ = 0;
    end_of_others_ != nullptr ? setenv(kTools, list, 1) : unsetenv(kTools);
    if (is_holding_back_) unsetenv(kForceLoad);
    std::free(list);
  }

 private:
  std::atomic<char*> list_ = nullptr;
  char* end_of_others_ = nullptr;  // null if the variable was not set
  bool is_holding_back_ = false;
};

constinit Listing listing;

bool has_value(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != 0;
}

bool is_loaded(const char* library) {
  return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

// RTLD_DEFAULT would look in the probe too.
bool is_global(const char* function) {
  return dlsym(dlopen(nullptr, RTLD_LAZY), function) != nullptr;
}

// AMD's OpenCL runs on HSA, and the OpenCL probe records that work already.
bool serves_only_opencl() {
  const char* layers = std::getenv("OPENCL_LAYERS");
  return layers != nullptr && std::strstr(layers, "libwavelens_opencl") != nullptr &&
         (is_loaded("libamdocl64.so.2") || is_loaded("libamdocl64.so")) && hip_code() == nullptr;
}

bool open_beside(const void* code, const char* name) {
  Dl_info info{};
  const char* slash = dladdr(code, &info) != 0 ? std::strrchr(info.dli_fname, '/') : nullptr;
  const size_t length = slash == nullptr ? 0 : slash + 1 - info.dli_fname;
  char path[PATH_MAX];
  if (slash == nullptr || length + std::strlen(name) >= sizeof path) return false;
  std::memcpy(path, info.dli_fname, length);
  std::memcpy(path + length, name, std::strlen(name) + 1);
  return dlopen(path, RTLD_LAZY | RTLD_GLOBAL) != nullptr;
}

// Puts it where rocprofiler-register looks first, as that aborts if it has a tool and finds no SDK. One that
// is loaded already may be another tool's, and the one beside it is sure to be of the runtime's release.
bool load_sdk(const void* register_code) {
  const auto is_there = [] { return is_global("rocprofiler_set_api_table"); };
  if (has_value(kChosenSdk) || is_there()) return true;
  for (const char* name : kSdkNames) {
    if (dlopen(name, RTLD_LAZY | RTLD_GLOBAL | RTLD_NOLOAD) != nullptr) return is_there();
  }
  for (const char* name : kSdkNames) {
    if (open_beside(register_code, name)) return is_there();
  }
  if (dlopen(kSdkNames[0], RTLD_LAZY | RTLD_GLOBAL) != nullptr && is_there()) return true;
  tracer.report_loss(
      "ROCm was not recorded, because librocprofiler-sdk.so cannot be loaded",
      "Install rocprofiler-sdk of the program's release of ROCm, and put it in LD_LIBRARY_PATH.");
  return false;
}

// Around one call that may start the SDK. A call inside another, or beside it, is left alone.
class Attempt {
 public:
  Attempt() : is_mine_(!has_joined && !is_attempting.exchange(true)) {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  ~Attempt() {
    if (!is_mine_) return;
    const ErrnoKept kept;
    listing.remove();
    if (insists_ && !has_joined) {
      tracer.report_loss(
          "ROCm was not recorded, because another tool started rocprofiler-sdk first, or it is turned off",
          "Run without rocprofv3, and with no ROCPROFILER_REGISTER variable set to 0.");
    }
    is_only_tool = insists_ && has_joined && !has_company_;
    is_attempting = false;
  }

  // Joins if the SDK starts for another tool's sake.
  void follow(bool holds_back_sdk) const {
    const ErrnoKept kept;
    if (is_mine_ && tracer.connect() && !serves_only_opencl()) listing.add(holds_back_sdk);
    dlerror();  // the program must not find the search's failures there
  }

  // Has the SDK start for the probe's sake.
  void insist(const void* register_code) {
    if (!is_mine_ || has_insisted.exchange(true)) return;
    const ErrnoKept kept;
    has_company_ = has_value(kTools) || has_value(kChosenSdk) || is_global("rocprofiler_configure");
    insists_ = tracer.connect() && !serves_only_opencl() && load_sdk(register_code);
    if (insists_) listing.add(false);
    dlerror();
  }

 private:
  bool is_mine_;
  bool insists_ = false;
  bool has_company_ = false;
};

}  // namespace

void note_joined() {
  has_joined = true;
  listing.remove();
}

}  // namespace wavelens::rocm

// HIP offers its compiler's table as soon as a library with kernels is loaded. Starting the SDK then would
// lock out a tool that the program adds before its first HIP call.
extern "C" [[gnu::visibility("default")]] int wavelens_offer_tables(wavelens::rocm::OfferTables offer,
                                                                    const char* name, void* import,
                                                                    uint32_t version, void** tables,
                                                                    uint64_t count, void* identifier) {
  using namespace wavelens::rocm;
  int status = 0;
  {
    Attempt attempt;
    if (std::strcmp(name, "hip_compiler") == 0) {
      attempt.follow(!has_value(kTools) && !has_value(kChosenSdk));
    } else {
      attempt.insist(reinterpret_cast<const void*>(offer));
    }
    status = offer(name, import, version, tables, count, identifier);
  }
  // HSA loads its older tools, such as the roctracer under PyTorch's profiler, only if it hears of no new
  // one.
  return status == 0 && is_only_tool ? kNoTools : status;
}

extern "C" [[gnu::visibility("default")]] int wavelens_force_tool(int (*force)(void*), void* configure) {
  const wavelens::rocm::Attempt attempt;
  attempt.follow(false);
  return force(configure);
}
