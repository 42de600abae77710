#include "probes/gpu/launch_choice.hpp"

#include <cxxabi.h>
#include <regex.h>

namespace wavelens::gpu {
namespace {

namespace key = ring::plan;

bool matches(const char* pattern, const char* name) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool is_found = regexec(&compiled, name, 0, nullptr, 0) == 0;
  regfree(&compiled);
  return is_found;
}

template <class Test>
bool is_true_of_any(const Plan& plan, std::string_view key, Test test) {
  bool is_true = false;
  plan.for_each(key, [&](const char* value) { is_true = is_true || test(value); });
  return is_true;
}

}  // namespace

bool LaunchChoice::admits(const char* kernel, uint32_t device_ordinal) {
  pthread_mutex_lock(&lock_);
  const uint64_t dispatch = dispatches_++;
  Kernel seen;
  if (Kernel* known = kernels_.find_or_add(names_.keep(kernel).data())) {
    if (known->launches++ == 0) known->is_admitted = admits_name(kernel);
    seen = *known;
  }
  pthread_mutex_unlock(&lock_);
  return seen.is_admitted && is_in_ranges(key::kLaunches, seen.launches) &&
         is_in_ranges(key::kDispatches, dispatch) && is_in_ranges(key::kGpu, device_ordinal);
}

bool LaunchChoice::admits_name(const char* kernel) const {
  char* demangled =
      std::strncmp(kernel, "_Z", 2) == 0 ? abi::__cxa_demangle(kernel, nullptr, nullptr, nullptr) : nullptr;
  const char* name = demangled != nullptr ? demangled : kernel;
  const auto is_matched = [name](const char* pattern) { return matches(pattern, name); };
  const auto is_part = [name](const char* part) { return std::strstr(name, part) != nullptr; };
  const bool is_admitted =
      (!plan_.has(key::kInclude) || is_true_of_any(plan_, key::kInclude, is_matched)) &&
      (!plan_.has(key::kKernelPart) || is_true_of_any(plan_, key::kKernelPart, is_part)) &&
      !is_true_of_any(plan_, key::kExclude, is_matched);
  std::free(demangled);
  return is_admitted;
}

bool LaunchChoice::is_in_ranges(std::string_view key, uint64_t number) const {
  return !plan_.has(key) || is_true_of_any(plan_, key, [number](const char* pair) {
    char* rest = nullptr;
    return std::strtoull(pair, &rest, 10) <= number && number <= std::strtoull(rest, nullptr, 10);
  });
}

}  // namespace wavelens::gpu
