#include "record/environment.hpp"

#include <fmt/core.h>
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
  list = joined(list, probe(session.has_trace != 0, "trace"));
  list = joined(list, probe(session.has_causal != 0, "causal"));
  return joined(list, runtime);
}

// An outer wavelens's probe gives way to ours. Another tool's library stays.
void inject_probe(std::vector<std::string>& environment, const ring::ProbeVariable& variable) {
  const std::string probe = probe_library(variable.probe);
  if (probe.empty()) return;
  const std::string value = value_of(variable.name);
  std::string others;
  for (const std::string_view entry : split(value, ':')) {
    if (base_name(entry) != base_name(probe)) others = joined(others, std::string(entry));
  }
  if (variable.is_list || others.empty()) {
    const bool splits_list = variable.is_list && probe.find(':') != std::string::npos;
    set_variable(environment, variable.name, joined(others, splits_list ? preloadable_path(probe) : probe));
  } else {
    tell(fmt::format("{} will not be recorded, because another tool has set {}", variable.subject,
                     variable.name),
         fmt::format("Unset it to record {}.", variable.subject));
  }
}

}  // namespace

void set_variable(std::vector<std::string>& environment, const std::string& name, const std::string& value) {
  std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(name + "="); });
  environment.push_back(name + "=" + value);
}

std::vector<std::string> own_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

std::vector<std::string> injected_environment(const ring::Session& session, const std::string& socket_path,
                                              const std::string& gpu_plan) {
  std::vector<std::string> environment = own_environment();
  set_variable(environment, "LD_PRELOAD", preload_list(session));
  set_variable(environment, ring::kSessionVariable,
               to_hex({reinterpret_cast<const char*>(&session), sizeof session}) + socket_path);
  if (!gpu_plan.empty()) set_variable(environment, ring::kGpuPlanVariable, gpu_plan);
  // Intel's driver offers its samples only if it finds this as it starts.
  if (session.gpu_detail == ring::GpuDetail::kPcSamples) set_variable(environment, "ZET_ENABLE_METRICS", "1");
  // The runtime says the same in its default options, but a program may have its own.
  set_variable(environment, "ASAN_OPTIONS", joined("verify_asan_link_order=0", value_of("ASAN_OPTIONS")));
  for (const ring::ProbeVariable& variable : ring::kProbeVariables) {
    const bool only_annotates = variable.probe == std::string_view("nvtx");
    const bool is_wanted = variable.probe == std::string_view("openmp") ? session.has_openmp != 0
                                                                        : session.gpu != ring::GpuMode::kOff;
    if (is_wanted || only_annotates) inject_probe(environment, variable);
  }
  return environment;
}

}  // namespace wavelens::record
