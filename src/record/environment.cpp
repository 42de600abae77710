#include "record/environment.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "record/installation.hpp"

namespace wavelens::record {
namespace {

std::string value_of(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void set_variable(std::vector<std::string>& environment, const std::string& name, const std::string& value) {
  std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(name + "="); });
  environment.push_back(name + "=" + value);
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

std::string preloadable(const std::string& path, const std::string& name) {
  if (!path.empty()) return preloadable_path(path);
  throw Error(
      "lib/wavelens/libwavelens_" + name + ".so is missing from this installation",
      "Keep wavelens's bin and lib directories together, and link to the command instead of copying it.");
}

// The heap probe goes before the user's own preloads, for one of those may be an allocator.
std::string preload_list(const ring::Session& session) {
  const std::string runtime = preloadable(runtime_library(), "runtime");
  const auto probe = [](bool is_on, const std::string& name) {
    return is_on ? preloadable(probe_library(name), name) : "";
  };
  std::string list = joined(probe(session.heap != ring::HeapMode::kOff, "heap"), value_of("LD_PRELOAD"));
  list = joined(list, probe(session.has_io != 0, "io"));
  list = joined(list, probe(session.has_locks != 0, "locks"));
  return joined(list, runtime);
}

void inject_cuda_probe(std::vector<std::string>& environment) {
  const std::string probe = cuda_probe_library();
  const std::string other = value_of(ring::kCudaInjectionVariable);
  if (probe.empty()) return;
  if (other.empty() || base_name(other) == base_name(probe)) {
    set_variable(environment, ring::kCudaInjectionVariable, probe);
  } else {
    tell("CUDA will not be recorded, because another tool has set CUDA_INJECTION64_PATH",
         "Unset it to record CUDA.");
  }
}

}  // namespace

std::vector<std::string> own_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

std::vector<std::string> injected_environment(const ring::Session& session, const std::string& socket_path) {
  std::vector<std::string> environment = own_environment();
  set_variable(environment, "LD_PRELOAD", preload_list(session));
  set_variable(environment, ring::kSessionVariable,
               to_hex({reinterpret_cast<const char*>(&session), sizeof session}) + socket_path);
  // The runtime says the same in its default options, but a program may have its own.
  set_variable(environment, "ASAN_OPTIONS", joined("verify_asan_link_order=0", value_of("ASAN_OPTIONS")));
  inject_cuda_probe(environment);
  return environment;
}

}  // namespace wavelens::record
