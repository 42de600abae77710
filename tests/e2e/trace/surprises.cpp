// surprises CASE [LIBRARY]: what a patch, or a replaced return address, could break or miscount.
#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "traced.h"

namespace {

void* (*volatile open_library)(const char*, int) = dlopen;
sigjmp_buf landing;
ucontext_t saved;

void rest() {
  usleep(200'000);
}

}  // namespace

extern "C" {

TRACED long t_load(const volatile long* place) {
  return *place + sink;  // NOLINT(clang-analyzer-core.NullDereference): the fault is the point
}

TRACED void* t_open(const char* name) {
  return open_library(name, RTLD_NOW);
}

TRACED void t_count() {
  AFTERWARDS();
}

TRACED void t_exec() {
  execl("/bin/true", "true", nullptr);
  _exit(1);
}

TRACED void t_go_back() {
  setcontext(&saved);
  AFTERWARDS();
}

TRACED void t_walk(int depth) {
  for (int i = 0; depth != 0 && i < 1'000'000; ++i) t_walk(depth - 1);
  if (depth != 0) rest();
}

// gcc moves all but the first test into a function of its own.
int t_split(int value) {
  if (__builtin_expect(static_cast<long>(value < 0), 1) != 0) return 0;
  for (int i = 0; i < (value & 3); ++i) {
    if (sink + i != -5) continue;
    printf("a%d", i), printf("b%d", value), printf("c%d", i), printf("d%d", value);
    printf("e%d", i), printf("f%d", value), printf("g%d", i), printf("h%d", value);
  }
  return static_cast<int>(sink);
}

}  // extern "C"

namespace {

void throw_from_fault() {
  struct sigaction action {};
  action.sa_handler = [](int) { throw 1; };
  sigaction(SIGSEGV, &action, nullptr);
  struct sigaction found {};
  sigaction(SIGSEGV, nullptr, &found);
  static const volatile long* volatile nowhere;
  try {
    sink = t_load(nowhere);
  } catch (int) {
    puts(found.sa_handler == action.sa_handler ? "caught" : "another handler");
  }
}

void jump_from_handlers() {
  signal(SIGALRM, [](int) { siglongjmp(landing, 1); });
  const itimerval often{{0, 200}, {0, 200}};
  if (sigsetjmp(landing, 1) == 0) setitimer(ITIMER_REAL, &often, nullptr);
  while (sink < 3'000'000) t_count();
  signal(SIGALRM, SIG_IGN);
}

void leave_abruptly() {
  if (vfork() == 0) t_exec();  // NOLINT(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  rest();
  wait(nullptr);
  static volatile bool has_gone_back;
  getcontext(&saved);
  if (!has_gone_back) {
    has_gone_back = true;
    t_go_back();
  }
  rest();
}

void call_split(int count) {
  int (*volatile whole)(int) = t_split;
  if (count > 5) sink = t_split(count - 9) + t_split(static_cast<int>(sink));
  for (int i = 0; i < 1'000'000; ++i) whole(i);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view which = arguments[1];
  if (which == "fault") throw_from_fault();
  if (which == "open") puts(t_open(arguments[2]) != nullptr ? "opened" : dlerror());
  if (which == "jumps") jump_from_handlers();
  if (which == "leave") leave_abruptly();
  if (which == "walk") t_walk(1);
  if (which == "split") call_split(count);
}
