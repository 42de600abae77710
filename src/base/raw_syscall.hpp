// System calls that bypass libc. They leave errno alone, are no cancellation points, and cannot be
// intercepted by a sanitizer or another preloaded library, which is what injected code needs.
#pragma once

#include <sys/syscall.h>

#include <cstddef>
#include <type_traits>

namespace wavelens {

template <class Argument>
long syscall_word(Argument argument) {
  if constexpr (std::is_null_pointer_v<Argument>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Argument>) {
    return reinterpret_cast<long>(argument);
  } else {
    return static_cast<long>(argument);
  }
}

// Returns the result, or the errno negated.
template <class... Arguments>
long raw_syscall(long number, Arguments... arguments) {
  const long words[6] = {syscall_word(arguments)...};
#if defined(__x86_64__)
  register long r10 asm("r10") = words[3];
  register long r8 asm("r8") = words[4];
  register long r9 asm("r9") = words[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = words[0];
  register long x1 asm("x1") = words[1];
  register long x2 asm("x2") = words[2];
  register long x3 asm("x3") = words[3];
  register long x4 asm("x4") = words[4];
  register long x5 asm("x5") = words[5];
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
#elif defined(__powerpc64__)
  register long r0 asm("r0") = number;
  register long r3 asm("r3") = words[0];
  register long r4 asm("r4") = words[1];
  register long r5 asm("r5") = words[2];
  register long r6 asm("r6") = words[3];
  register long r7 asm("r7") = words[4];
  register long r8 asm("r8") = words[5];
  // A flag says that the result is an errno.
  asm volatile("sc\n bns+ 1f\n neg 3, 3\n 1:"
               : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r8)
               :
               : "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
  return r3;
#else
#error "wavelens runs on x86-64, aarch64 and ppc64le"
#endif
}

// Null on failure.
inline void* raw_mmap(size_t size, int protection, int flags, long fd = -1) {
  const long result = raw_syscall(SYS_mmap, nullptr, size, protection, flags, fd, 0);
  return result < 0 ? nullptr : reinterpret_cast<void*>(result);
}

}  // namespace wavelens
