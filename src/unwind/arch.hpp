#pragma once

#if defined(__x86_64__)
#include "unwind/x86_64/arch.hpp"
#else
#error "the unwinder supports only x86-64"
#endif
