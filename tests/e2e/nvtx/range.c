#include <nvtx3/nvToolsExt.h>

void leave_range(const char* name) {
  nvtxRangeEnd(nvtxRangeStartA(name));
}
