// Stands in for a HIP program: it offers its tables as HIP and HSA do, and then has the test double of the
// SDK play scripts. It prints what HSA is told, and what its children would inherit. usage: program
// {here|thread|fork SCRIPT}...
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*play)(const char* script);

extern char** environ;
int rocprofiler_register_library_api_table(const char*, void*, uint32_t, void**, uint64_t, uint64_t*);

static int offer_table(const char* name, void* table) {
  uint64_t identifier = 0;
  return rocprofiler_register_library_api_table(name, NULL, 0, &table, 1, &identifier);
}

// PyTorch adds its tool after HIP has loaded, and before HIP's first call.
static void start_rocm(void) {
  offer_table("hip_compiler", NULL);
  if (getenv("FORCED_TOOL") != NULL) {
    int (*force_tool)(void) = NULL;
    *(void**)&force_tool = dlsym(dlopen(getenv("FORCED_TOOL"), RTLD_NOW), "force_tool");
    if (force_tool() != 0) abort();
  }
  offer_table("hip", (void*)&play);
  puts(offer_table("hsa", NULL) == 0 ? "HSA skips its older tools" : "HSA loads its older tools");
  for (char** entry = environ; *entry != NULL; ++entry) {
    if (strncmp(*entry, "ROCP", 4) == 0) puts(*entry);
  }
  fflush(stdout);
}

__attribute__((noinline)) static void compute(const char* script) {
  if (play != NULL) play(script);
}

static void* worker(void* script) {
  compute(script);
  return NULL;
}

int main(int count, char** words) {
  start_rocm();
  pthread_t threads[16];
  int thread_count = 0;
  for (int index = 1; index + 1 < count; index += 2) {
    char* script = words[index + 1];
    if (strcmp(words[index], "thread") == 0) {
      pthread_create(&threads[thread_count++], NULL, worker, script);
    } else if (strcmp(words[index], "here") == 0) {
      compute(script);
    } else if (fork() == 0) {
      worker(script);
      exit(0);  // NOLINT(concurrency-mt-unsafe)
    } else {
      int status = 0;
      if (wait(&status) < 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT)) abort();
    }
  }
  while (thread_count > 0) pthread_join(threads[--thread_count], NULL);
  return 0;
}
