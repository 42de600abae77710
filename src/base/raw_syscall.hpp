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
#else
#error "raw system calls are written only for x86-64"
#endif
}

// Null on failure.
inline void* raw_mmap(size_t size, int protection, int flags, long fd = -1) {
  const long result = raw_syscall(SYS_mmap, nullptr, size, protection, flags, fd, 0);
  return result < 0 ? nullptr : reinterpret_cast<void*>(result);
}

}  // namespace wavelens
