#include "binary/debuginfod.hpp"

#include <dlfcn.h>

#include <cstdlib>

#ifdef WAVELENS_HAS_DEBUGINFOD
#include <elfutils/debuginfod.h>
#endif

namespace wavelens::binary {

std::string_view debuginfod_servers() {
  const char* value = std::getenv("DEBUGINFOD_URLS");
  const std::string_view servers = value == nullptr ? "" : value;
  return servers.find_first_not_of(" \t\n") == std::string_view::npos ? "" : servers;
}

#ifdef WAVELENS_HAS_DEBUGINFOD

namespace {

// Opened only when needed: it brings in libcurl and TLS, which take longer to load than a short run lasts.
struct Library {
  void* handle = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);

  template <class Function>
  Function* find(const char* name) const {
    return handle == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(handle, name));
  }
};

thread_local const Effort* current_effort = nullptr;

int report_progress(debuginfod_client*, long done, long total) {
  current_effort->on_progress(std::max(done, 0L), std::max(total, 0L));
  return 0;
}

}  // namespace

Fd download_debug_file(const std::string& build_id, const Effort& effort) {
  if (debuginfod_servers().empty() || build_id.empty()) return {};
  static const Library library;
  const auto begin = library.find<decltype(debuginfod_begin)>("debuginfod_begin");
  const auto set_progress = library.find<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn");
  const auto find = library.find<decltype(debuginfod_find_debuginfo)>("debuginfod_find_debuginfo");
  const auto end = library.find<decltype(debuginfod_end)>("debuginfod_end");
  if (begin == nullptr || set_progress == nullptr || find == nullptr || end == nullptr) return {};
  debuginfod_client* client = begin();
  if (client == nullptr) return {};
  current_effort = &effort;
  set_progress(client, report_progress);
  const int fd = find(client, reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, nullptr);
  end(client);
  return Fd(std::max(fd, -1));
}

#else

Fd download_debug_file(const std::string&, const Effort&) {
  return {};
}

#endif

}  // namespace wavelens::binary
