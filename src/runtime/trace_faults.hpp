#pragma once

#include <csignal>

namespace wavelens::runtime {

// The kernel passes all three arguments to any handler.
using SignalHandler = void (*)(int, siginfo_t*, void*);

// A function's first instructions may fault in its trampoline, which the program's handler could neither
// place nor unwind from. So under the tracer it is called by this, which shows it the original address.
void call_outside_trampoline(SignalHandler handler, int signal, siginfo_t* info, void* context);

}  // namespace wavelens::runtime
