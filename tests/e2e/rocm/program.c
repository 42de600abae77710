// Stands in for a HIP program, and for rocprofiler-register: it finds the SDK as that does, aborting as that
// does, and then has the test double of the SDK play scripts. usage: program {here|thread|fork SCRIPT}...
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*play)(const char* script);

static void offer_table(void) {
  const char* library = getenv("ROCPROFILER_REGISTER_LIBRARY");
  if (library == NULL && getenv("ROCP_TOOL_LIBRARIES") == NULL) return;
  void* handle = dlopen(library != NULL ? library : "librocprofiler-sdk.so", RTLD_GLOBAL | RTLD_LAZY);
  int (*set_table)(const char*, uint64_t, uint64_t, void**, uint64_t) = NULL;
  if (handle != NULL) *(void**)&set_table = dlsym(handle, "rocprofiler_set_api_table");
  void* table = (void*)&play;
  if (set_table == NULL || set_table("hip", 0, 0, &table, 1) != 0 || dlerror() != NULL) abort();
}

__attribute__((noinline)) static void compute(const char* script) {
  if (play != NULL) play(script);
}

static void* worker(void* script) {
  compute(script);
  return NULL;
}

int main(int count, char** words) {
  offer_table();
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
