#pragma once

#include <atomic>

#include "runtime/channel.hpp"
#include "runtime/settings.hpp"

namespace wavelens::runtime {

struct Process {
  Settings settings;
  long pid;
  std::atomic<int> signal;  // the one that samples, and so is virtualised; 0 if the runtime never started
  bool has_session;         // the settings are valid, and the recorder is not known to have gone
  bool is_recording;        // the channel is open
  std::atomic<void (*)(bool)> probe_flushes[4];  // one for each GPU vendor in use, from the first
  Channel channel;

  uint64_t ticks() const { return read_ticks(settings.session.tick_source); }

  // False in a child that got our memory without our knowing: by vfork, or by a raw system call. Such a child
  // has no interrupts and must leave the rings alone.
  bool is_this_one() const { return raw_syscall(SYS_getpid) == pid; }
  bool wants_events() const { return is_recording && !channel.is_abandoned(); }
  bool is_measuring() const { return wants_events() && channel.pauses() == 0; }
};

extern constinit Process process;  // NOLINT(bugprone-dynamic-static-initializers): constinit rules that out

// Does nothing after the first call. `arguments` may be null.
void start_process(char* const* arguments, char* const* environment);
void restart_process_in_child();

// Before exit or exec: hands over all that is still held. Returns the calling thread's CPU clock.
int64_t flush_process(bool is_before_exec = false);

}  // namespace wavelens::runtime
