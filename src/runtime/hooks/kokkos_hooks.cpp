// Kokkos loads the tool that a variable names, and is often linked into the program, so its reading of that
// variable is all that shows it. Setting the variables would do harm: some versions know only the old one,
// the others warn of it, and they abort if the two disagree, as they would once a script set its own tool.

#include <dlfcn.h>

#include <cerrno>

#include "runtime/libc.hpp"
#include "runtime/probe_loading.hpp"
#include "runtime/process.hpp"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace wavelens::runtime {
namespace {

constexpr char kVariable[] = "KOKKOS_TOOLS_LIBS";
constexpr char kOldVariable[] = "KOKKOS_PROFILE_LIBRARY";

char* (*next_getenv)(const char*) = nullptr;

// Not at the first call, which may come from inside an allocator that dlsym would enter.
[[gnu::constructor]] void find_next_getenv() {
  next_getenv = reinterpret_cast<decltype(next_getenv)>(dlsym(RTLD_NEXT, "getenv"));
}

char* read_variable(const char* name) {
  if (next_getenv != nullptr) return next_getenv(name);
  return environ == nullptr ? nullptr : const_cast<char*>(find_variable(environ, name));
}

[[gnu::noinline]] char* offer_probe(const char* name, const void* caller) {
  const bool is_old = std::string_view(name) == kOldVariable;
  if (!process.is_recording || (!is_old && std::string_view(name) != kVariable)) return nullptr;
  if (process.settings.session.has_openmp == 0) return nullptr;
  using Offer = char* (*)(const void*, bool, bool);
  const auto offer = reinterpret_cast<Offer>(find_in_probe("libwavelens_kokkos.so", "wavelens_offer"));
  if (offer == nullptr) return nullptr;
  const int saved_errno = errno;
  char* path =
      offer(caller, is_old, read_variable(kVariable) != nullptr || read_variable(kOldVariable) != nullptr);
  errno = saved_errno;
  return path;
}

}  // namespace
}  // namespace wavelens::runtime

WAVELENS_HOOK char* getenv(const char* name) noexcept {
  using namespace wavelens::runtime;
  char* offered = name[0] == 'K' ? offer_probe(name, __builtin_return_address(0)) : nullptr;
  return offered != nullptr ? offered : read_variable(name);
}
