// Each processor's folder declares the same names, and x86_64/arch.hpp says what they mean. Where a call
// leaves the return address in a register, they are joined by those of link_register.hpp.
#pragma once

#if defined(__x86_64__)
#include "unwind/x86_64/arch.hpp"
#elif defined(__aarch64__)
#include "unwind/aarch64/arch.hpp"
#elif defined(__powerpc64__)
#include "unwind/ppc64le/arch.hpp"
#else
#error "the unwinder supports x86-64, aarch64 and ppc64le"
#endif
