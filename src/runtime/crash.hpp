// What a process does in its last moment: each thread writes its own stack, so that it needs no permission to
// be read, and no answer from the recorder. All of this is for signal handlers.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace wavelens::runtime {

// Whether the default action would end the process. The first of a PID namespace dies only of its own faults.
bool is_lethal(const siginfo_t& info);

// The other threads are held from now on, for one of them could otherwise go on to end the process well.
void report_crash(const siginfo_t& info, const ucontext_t& context);
bool is_crashing();
// For a thread that gets the sampling signal then. It returns only to be asked again, or if the process
// lives.
void stand_by(const ucontext_t& context);

// The program's handler is about to run. If that ends the process, it is this fault that is reported.
void note_handled_fault(const siginfo_t& info, const ucontext_t& context);
// For when the process exits, which is how some handlers end it.
void report_exit_from_handler();

}  // namespace wavelens::runtime
