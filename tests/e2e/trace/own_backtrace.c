// Prints the functions of its own that are on its stack.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

#include "traced.h"

TRACED void t_descend(int depth) {
  static void* frames[200];
  if (depth != 0) t_descend(depth - 1);
  for (int i = 0, count = depth == 0 ? backtrace(frames, 200) : 0; i < count; ++i) {
    Dl_info place;
    if (dladdr(frames[i], &place) != 0 && place.dli_sname != NULL && place.dli_sname[0] != '_')
      puts(place.dli_sname);
  }
  AFTERWARDS();
}

int main(void) {
  t_descend(30);
  AFTERWARDS();
}
