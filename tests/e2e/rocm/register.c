// A test double of rocprofiler-register. It looks for tools and for the SDK as that does, and aborts as that
// does if it has a tool and no SDK.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { kSuccess, kNoTools };

static bool has_value(const char* variable) {
  return getenv(variable) != NULL && *getenv(variable) != 0;
}

static bool has_tool(void) {
  if (dlsym(RTLD_DEFAULT, "rocprofiler_configure") != NULL) return true;
  const char* force = getenv("ROCPROFILER_REGISTER_FORCE_LOAD");
  if (force != NULL) return strcmp(force, "0") != 0;
  return has_value("ROCP_TOOL_LIBRARIES") || has_value("ROCPROFILER_REGISTER_LIBRARY");
}

static void* find_sdk(void) {
  void* function = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  if (function != NULL) return function;
  const char* name = getenv("ROCPROFILER_REGISTER_LIBRARY");
  void* sdk = dlopen(name != NULL ? name : "librocprofiler-sdk.so", RTLD_GLOBAL | RTLD_LAZY);
  if (sdk == NULL) abort();
  return dlsym(sdk, "rocprofiler_set_api_table");
}

int rocprofiler_register_library_api_table(const char* name, void* import, uint32_t version, void** tables,
                                           uint64_t count, void* identifier) {
  static int (*set_table)(const char*, uint64_t, uint64_t, void**, uint64_t);
  (void)import, (void)identifier;
  const char* enabled = getenv("ROCPROFILER_REGISTER_ENABLED");
  if (enabled != NULL && strcmp(enabled, "0") == 0) return kNoTools;
  if (has_tool() && set_table == NULL) *(void**)&set_table = find_sdk();
  return set_table != NULL && set_table(name, version, 0, tables, count) == 0 ? kSuccess : kNoTools;
}
