#pragma once

#include <pthread.h>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/plan.hpp"

namespace wavelens::gpu {

// Which launches are worth the cost of measuring. It decides as the recorder's KernelFilter will.
class LaunchChoice {
 public:
  constexpr explicit LaunchChoice(const Plan& plan) : plan_(plan) {}

  // Counts a launch, on any thread. The name may be mangled.
  bool admits(const char* kernel, uint32_t device_ordinal);

 private:
  struct Kernel {
    bool is_admitted = false;
    uint64_t launches = 0;
  };

  bool admits_name(const char* kernel) const;
  bool is_in_ranges(std::string_view key, uint64_t number) const;

  const Plan& plan_;
  pthread_mutex_t lock_ = PTHREAD_MUTEX_INITIALIZER;
  NamePool names_;
  HandleMap<Kernel> kernels_;  // by the address of the name in the pool
  uint64_t dispatches_ = 0;
};

}  // namespace wavelens::gpu
