// Two processes and three threads, with templates, inlining and recursion. The argument is the main thread's
// CPU time in milliseconds.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>

volatile unsigned sink;

extern "C" [[gnu::always_inline]] inline void churn() {
  for (unsigned i = 0; i < 200'000; ++i) sink = sink + i;
}

long cpu_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

extern "C" [[gnu::noipa]] void spin(long ms) {
  for (const long end = cpu_ms() + ms; cpu_ms() < end;) churn();
}

extern "C" [[gnu::noipa]] void descend(int levels, long ms) {
  if (levels > 1) descend(levels - 1, ms);
  if (levels == 1) spin(ms);
  sink = 0;
}

template <class Table>
[[gnu::noipa]] void tabulate(const Table&, long ms) {
  spin(ms);
  sink = 0;
}

int main(int argc, char** argv) {
  const long ms = argc > 1 ? std::atol(argv[1]) : 300;
  if (fork() == 0) {
    spin(100);
    _exit(0);
  }
  std::thread worker([] {
    pthread_setname_np(pthread_self(), "worker");
    spin(100);
  });
  descend(500, ms / 2);
  tabulate(std::map<std::string, std::string>(), ms / 2);
  worker.join();
  wait(nullptr);
  return 3;
}
