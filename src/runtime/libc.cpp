#include "runtime/libc.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

namespace wavelens::runtime {
namespace {

Libc functions;
std::atomic<bool> is_resolved;

template <class Pointer>
void resolve(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_NEXT, name));
  if (pointer == nullptr) dlerror();  // the program must not find our error there
}

void resolve_signals(Libc& c) {
  resolve(c.sigaction, "sigaction");
  resolve(c.plain_sigaction, "__sigaction");
  resolve(c.signal, "signal");
  resolve(c.sysv_signal, "__sysv_signal");
  resolve(c.sigset, "sigset");
  resolve(c.sigprocmask, "sigprocmask");
  resolve(c.pthread_sigmask, "pthread_sigmask");
  resolve(c.sigaltstack, "sigaltstack");
  resolve(c.sigsuspend, "sigsuspend");
  resolve(c.sigwait, "sigwait");
  resolve(c.sigtimedwait, "sigtimedwait");
  resolve(c.ppoll, "ppoll");
  resolve(c.pselect, "pselect");
  resolve(c.epoll_pwait, "epoll_pwait");
}

void resolve_processes(Libc& c) {
  resolve(c.pthread_create, "pthread_create");
  resolve(c.thrd_create, "thrd_create");
  resolve(c.clone, "clone");
  resolve(c.bare_fork, "_Fork");
  resolve(c.exit_at_once, "_exit");
  resolve(c.on_exit, "on_exit");
  resolve(c.register_atfork, "__register_atfork");
  resolve(c.execve, "execve");
  resolve(c.execvpe, "execvpe");
  resolve(c.execveat, "execveat");
  resolve(c.fexecve, "fexecve");
  resolve(c.posix_spawn, "posix_spawn");
  resolve(c.posix_spawnp, "posix_spawnp");
  resolve(c.system, "system");
  resolve(c.popen, "popen");
}

}  // namespace

// The first call comes before there is a second thread, since making one goes through a hook.
const Libc& libc() {
  if (is_resolved.load(std::memory_order_acquire)) return functions;
  const int saved_errno = errno;
  resolve_signals(functions);
  resolve_processes(functions);
  resolve(functions.iterate_objects, "dl_iterate_phdr");
  resolve(functions.find_object, "_dl_find_object");
  resolve(functions.makecontext, "makecontext");
  resolve(functions.link_maps, "_r_debug");
  resolve(functions.open_library, "dlopen");
  resolve(functions.open_in_namespace, "dlmopen");
  resolve(functions.close_library, "dlclose");
  resolve(functions.configuration_text, "confstr");
  const void* version = nullptr;
  resolve(version, "gnu_get_libc_version");
  functions.is_glibc = version != nullptr;
  errno = saved_errno;
  is_resolved.store(true, std::memory_order_release);
  return functions;
}

}  // namespace wavelens::runtime

// AddressSanitizer would otherwise end any program in which another library is preloaded before it.
WAVELENS_HOOK const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
