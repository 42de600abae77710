// Works on a 16 KiB thread stack of which only a few hundred bytes are left.
#include "hazard.h"

#include <alloca.h>

WORK(near_the_end)

FRAME void* fill_stack(void* unused) {
  pthread_attr_t attributes;
  char* low;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  CHECK(pthread_attr_getstack(&attributes, (void**)&low, &size) == 0);
  volatile char* rest = alloca((char*)__builtin_frame_address(0) - low - 640);
  rest[0] = 1;
  near_the_end();
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, 16384) == 0);
  CHECK(pthread_create(&thread, &attributes, fill_stack, NULL) == 0);
  join(thread);
}
