// usage: program MODE CUBIN [OTHER_CUBIN]

#include <cstdio>
#include <string>

#include "double.h"

constexpr int64_t kMillisecond = 1'000'000;

extern "C" {

[[gnu::noipa]] int launch_short() {
  fake::launch("chained", kMillisecond,
               {{0x40, "wait", 70}, {0x40, "selected", 20}, {0x50, "brand_new", 10}});
  return 0;
}

[[gnu::noipa]] int launch_long() {
  fake::launch("chained", 3 * kMillisecond,
               {{0x40, "wait", 210}, {0x40, "selected", 60}, {0x50, "brand_new", 30}});
  return 0;
}

[[gnu::noipa]] int launch_other(const char* function = nullptr) {
  fake::launch("streamed", kMillisecond, {{0x20, "long_scoreboard", 50}}, function);
  return 0;
}

[[gnu::noipa]] int replay() {
  fake::launch_graph();
  return 0;
}
}

int main(int, char** words) {
  const std::string mode = words[1];
  fake::start();
  fake::load(words[2]);
  if (mode == "paths") {
    launch_short();
    launch_long();
    fake::decode_samples();
    launch_other();
  } else if (mode == "graph") {
    fake::begin_capture();
    launch_short();
    launch_other();
    fake::end_capture();
    replay();
    replay();
    launch_other();
  } else if (mode == "unloading") {
    launch_other("spilled");
    fake::unload();
    fake::load(words[3]);
    fake::destroy_context();
  } else if (mode == "mangled") {
    for (int i = 0; i < 3; ++i) {
      fake::launch("_Z5saxpyfPf", kMillisecond);
      fake::launch("_Z4gemmPf", kMillisecond);
      fake::launch("ncclDevKernel_Generic", kMillisecond);
    }
  }
  std::printf("%d\n", fake::kernels_run());
}
