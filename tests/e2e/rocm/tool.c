// A program's own tool for rocprofiler-sdk.
#include <stdio.h>

int rocprofiler_force_configure(void* (*configure)(void));

void* rocprofiler_configure(void) {
  puts("the tool started");
  return NULL;
}

// A tail call, which hides its library from a hook.
int force_tool(void) {
  return rocprofiler_force_configure(rocprofiler_configure);
}
