// CUPTI serves one client at a time, and a program that profiles itself must work as it does alone. So when
// it asks for CUPTI, our probe first steps aside. The probe's own calls go to the library directly.

#include <dlfcn.h>

#include "runtime/hooks/next_for_caller.hpp"
#include "runtime/libc.hpp"
#include "runtime/probe_host.hpp"

namespace {

using CuptiFunction = int (*)(void*, void*, void*, void*);

bool is_in_same_module(const void* one, const void* other) {
  Dl_info first{};
  Dl_info second{};
  return dladdr(one, &first) != 0 && dladdr(other, &second) != 0 && first.dli_fbase == second.dli_fbase;
}

int pass_on(const void* caller, const char* name, void* first, void* second, void* third, void* fourth) {
  constexpr int kNotInitialized = 15;
  const auto function = reinterpret_cast<CuptiFunction>(wavelens::runtime::next_for_caller(caller, name));
  if (function == nullptr) return kNotInitialized;
  // CUPTI may call itself on our probe's behalf.
  if (!is_in_same_module(caller, reinterpret_cast<const void*>(function))) wavelens::runtime::dismiss_probe();
  return function(first, second, third, fourth);
}

}  // namespace

WAVELENS_HOOK int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return pass_on(__builtin_return_address(0), __func__, subscriber, callback, data, nullptr);
}

WAVELENS_HOOK int cuptiSubscribe_v2(void* subscriber, void* callback, void* data, void* parameters) {
  return pass_on(__builtin_return_address(0), __func__, subscriber, callback, data, parameters);
}

WAVELENS_HOOK int cuptiActivityRegisterCallbacks(void* provide_buffer, void* take_buffer) {
  return pass_on(__builtin_return_address(0), __func__, provide_buffer, take_buffer, nullptr, nullptr);
}
