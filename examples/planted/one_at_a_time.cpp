// Drops the future of each task, whose destructor then waits for it. The twin keeps two at a time.
#include <array>
#include <future>

#include "planted.h"

constexpr int kRounds = 10;

__attribute__((noinline)) static void solve_tile(uint64_t* tile) {
  uint64_t state = *tile;
  STIR(state, 20000000);
  *tile = state;
}

int main(int argc, char** argv) {
  const bool keeps_futures = is_fixed(argc, argv);
  std::array<uint64_t, 2> tiles = {1, 2};
  for (int round = 0; round < kRounds; ++round) {
    std::array<std::future<void>, 2> futures;
    for (size_t i = 0; i < tiles.size(); ++i) {
      if (keeps_futures) {
        futures[i] = std::async(std::launch::async, solve_tile, &tiles[i]);
      } else {
        (void)std::async(std::launch::async, solve_tile, &tiles[i]);  // planted
      }
    }
  }
  return finish(tiles[0] + tiles[1]);
}
