// Allocates and frees as fast as it can, and prints the time for each pair. The blocks are of 16 to 520
// bytes, live for a thousand pairs, and come from 64 call paths of 13 frames and more, taken in turn.

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/clock.hpp"

namespace {

constexpr size_t kLiveBlocks = 1024;
void* volatile blocks[kLiveBlocks];
size_t pairs_done = 0;

[[gnu::noinline]] void replace_block() {
  const size_t count = pairs_done++;
  void* volatile& block = blocks[count % kLiveBlocks];
  std::free(block);
  block = std::malloc(16 + count * 37 % 64 * 8);
}

// Each of the innermost six levels calls the next from two places.
template <int kLevels>
[[gnu::noinline]] void descend() {
  if constexpr (kLevels == 0) {
    replace_block();
  } else {
    descend<kLevels - 1>();
    if constexpr (kLevels <= 6) descend<kLevels - 1>();
  }
}

}  // namespace

int main(int argc, char** argv) {
  const size_t pairs = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1'000'000;
  std::thread([] {}).join();  // from then on, nothing may rely on there being one thread
  const int64_t wall_ns = wavelens::monotonic_ns();
  const int64_t cpu_ns = wavelens::clock_ns(CLOCK_THREAD_CPUTIME_ID);
  while (pairs_done < pairs) descend<8>();
  const auto each = [](int64_t ns) { return static_cast<double>(ns) / static_cast<double>(pairs_done); };
  std::printf("{\"pairs\": %zu, \"cpu\": %f, \"wall\": %f}\n", pairs_done,
              each(wavelens::clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns),
              each(wavelens::monotonic_ns() - wall_ns));
}
