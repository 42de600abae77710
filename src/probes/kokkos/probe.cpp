// A Kokkos tool that turns kernels, regions and deep copies into the public API's regions.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <initializer_list>

#include "probes/gpu/loaded_code.hpp"
#include "runtime/dynamic_section.hpp"
#include "runtime/probe_host.hpp"

#define WAVELENS_ONLY_THE_TABLE
#include <wavelens/wavelens.h>

#define WAVELENS_ENTRY extern "C" [[gnu::visibility("default")]]

namespace {

using namespace wavelens;

// As Kokkos passes it, by value.
struct SpaceHandle {
  char name[64];

  std::string_view text() const { return {name, strnlen(name, sizeof name)}; }
};

const runtime::ProbeHost* host = nullptr;
const wavelens_api_1* api = nullptr;

bool find_host() {
  if (api != nullptr) return true;
  host = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
  dlerror();
  if (host != nullptr && host->is_recording()) api = &host->api();
  return api != nullptr;
}

void begin(std::string_view name) {
  if (api != nullptr) api->region_begin(name.data(), name.size());
}

void begin(std::initializer_list<std::string_view> pieces) {
  char name[ring::kLongestAnnotation];
  size_t size = 0;
  for (const std::string_view piece : pieces) {
    const size_t part = std::min(piece.size(), sizeof name - size);
    std::copy_n(piece.data(), part, name + size);
    size += part;
  }
  begin(std::string_view(name, size));
}

void end() {
  if (api != nullptr) api->region_end();
}

bool names_tool_in_arguments() {
  constexpr std::string_view kOption = "--kokkos-tools-lib";
  const long file = raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char text[4096];
  bool is_found = false;
  for (long offset = 0, size = sizeof text; !is_found && size == sizeof text;
       offset += size - kOption.size()) {
    size = raw_syscall(SYS_pread64, file, text, sizeof text, offset);
    is_found = size > 0 && memmem(text, size, kOption.data(), kOption.size()) != nullptr;
  }
  raw_syscall(SYS_close, file);
  return is_found;
}

}  // namespace

WAVELENS_ENTRY void kokkosp_init_library(int, uint64_t, uint32_t, void*) {
  find_host();
}

// The first setting says whether Kokkos must wait for all devices around each kernel, as it does by default.
WAVELENS_ENTRY void kokkosp_request_tool_settings(uint32_t count, bool* requires_global_fencing) {
  if (count >= 1) *requires_global_fencing = false;
}

WAVELENS_ENTRY void kokkosp_begin_parallel_for(const char* name, uint32_t, uint64_t*) {
  begin(name);
}

WAVELENS_ENTRY void kokkosp_begin_parallel_reduce(const char* name, uint32_t, uint64_t*) {
  begin(name);
}

WAVELENS_ENTRY void kokkosp_begin_parallel_scan(const char* name, uint32_t, uint64_t*) {
  begin(name);
}

WAVELENS_ENTRY void kokkosp_end_parallel_for(uint64_t) {
  end();
}

WAVELENS_ENTRY void kokkosp_end_parallel_reduce(uint64_t) {
  end();
}

WAVELENS_ENTRY void kokkosp_end_parallel_scan(uint64_t) {
  end();
}

WAVELENS_ENTRY void kokkosp_push_profile_region(const char* name) {
  begin(name);
}

WAVELENS_ENTRY void kokkosp_pop_profile_region() {
  end();
}

WAVELENS_ENTRY void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to, const void*,
                                            SpaceHandle from_space, const char* from, const void*,
                                            uint64_t bytes) {
  begin({"deep_copy ", from, " (", from_space.text(), ") to ", to, " (", to_space.text(), ")"});
  if (api == nullptr || host->is_paused()) return;
  host->write_word(ring::Topic::kAnnotation, static_cast<uint8_t>(ring::Annotation::kBytes), 0,
                   std::min<uint64_t>(bytes, INT64_MAX), nullptr);
}

WAVELENS_ENTRY void kokkosp_end_deep_copy() {
  end();
}

WAVELENS_ENTRY void kokkosp_profile_event(const char* name) {
  if (api != nullptr) api->mark(name, std::strlen(name));
}

namespace {

// Null if the library or program that has `code` does not export it.
void* find_beside(const void* code, std::string_view name) {
  struct Search {
    uintptr_t address;
    std::string_view name;
    void* found;
  } search{reinterpret_cast<uintptr_t>(code), name, nullptr};
  const auto visit = [](dl_phdr_info* info, size_t, void* data) {
    auto& wanted = *static_cast<Search*>(data);
    const runtime::DynamicObject object{
        info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}};
    if (object.segment_at(PT_LOAD, wanted.address) != nullptr) wanted.found = object.find(wanted.name);
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

// Loading a tool would replace any that the program has set.
bool has_callbacks(const void* kokkos) {
  void* ask = find_beside(kokkos, "_ZN6Kokkos5Tools20profileLibraryLoadedEv");
  return ask != nullptr && reinterpret_cast<bool (*)()>(ask)();
}

// A tool that Kokkos goes on to load replaces these. Returns whether any could be set.
bool set_callbacks(const void* kokkos) {
  bool has_set = false;
  const auto set = [&](std::string_view ending, auto* callback) {
    constexpr std::string_view kNamespace = "_ZN6Kokkos5Tools12Experimental";
    char name[160];
    const char* last =
        std::copy(ending.begin(), ending.end(), std::copy(kNamespace.begin(), kNamespace.end(), name));
    void* setter = find_beside(kokkos, {name, last});
    if (setter != nullptr) reinterpret_cast<void (*)(decltype(callback))>(setter)(callback);
    has_set |= setter != nullptr;
  };
  set("31set_begin_parallel_for_callbackEPFvPKcjPmE", kokkosp_begin_parallel_for);
  set("29set_end_parallel_for_callbackEPFvmE", kokkosp_end_parallel_for);
  set("34set_begin_parallel_reduce_callbackEPFvPKcjPmE", kokkosp_begin_parallel_reduce);
  set("32set_end_parallel_reduce_callbackEPFvmE", kokkosp_end_parallel_reduce);
  set("32set_begin_parallel_scan_callbackEPFvPKcjPmE", kokkosp_begin_parallel_scan);
  set("30set_end_parallel_scan_callbackEPFvmE", kokkosp_end_parallel_scan);
  set("24set_push_region_callbackEPFvPKcE", kokkosp_push_profile_region);
  set("23set_pop_region_callbackEPFvvE", kokkosp_pop_profile_region);
  set("28set_begin_deep_copy_callbackEPFv28Kokkos_Profiling_SpaceHandlePKcPKvS2_S4_S6_mE",
      kokkosp_begin_deep_copy);
  set("26set_end_deep_copy_callbackEPFvvE", kokkosp_end_deep_copy);
  set("26set_profile_event_callbackEPFvPKcE", kokkosp_profile_event);
  set("34set_request_tool_settings_callbackEPFvjP25Kokkos_Tools_ToolSettingsE",
      kokkosp_request_tool_settings);
  return has_set;
}

}  // namespace

// From the runtime, when `caller` reads one of Kokkos's two variables for tools. Returns the value that loads
// this library, or null. Versions that know the new variable warn of the old one. The others get no value,
// since they abort if it is not the tool that the program names in its code.
WAVELENS_ENTRY const char* wavelens_offer(const void* caller, bool is_old_variable, bool has_other_tool) {
  static constinit bool has_set_callbacks = false;
  if (!gpu::has_constant(caller, "kokkosp_") ||
      (is_old_variable && gpu::has_constant(caller, "KOKKOS_TOOLS_LIBS")) || !find_host())
    return nullptr;
  if (has_other_tool || names_tool_in_arguments() || has_callbacks(caller)) {
    if (!has_set_callbacks) {
      host->write_loss("kokkos", "Kokkos's kernels and regions were not named, because it has another tool",
                       "Run without that tool to record them.", 1);
    }
    return nullptr;
  }
  if (!is_old_variable) {
    Dl_info self{};
    return dladdr(&host, &self) != 0 ? self.dli_fname : nullptr;
  }
  has_set_callbacks = set_callbacks(caller);
  if (!has_set_callbacks) {
    host->write_loss("kokkos",
                     "Kokkos's kernels and regions were not named, because it is old and exports no way in",
                     "Link to Kokkos's shared library, or use Kokkos 4.", 1);
  }
  return nullptr;
}
