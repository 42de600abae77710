// usage: stages THREADS SERIAL_MS SHARED_MS [STATUS]. A rebuild with -DREBUILT has another signature, and a
// new stage.
#include <wavelens/wavelens.h>

#include <thread>
#include <vector>

#include "../../hazards/programs/hazard.h"

#ifdef REBUILT
using Count = long;
#else
using Count = int;
#endif

FRAME void steady() {
  spin(100);
}

FRAME void prepare(Count ms) {
  spin(static_cast<int>(ms));
}

FRAME void share(int ms) {
  spin(ms);
}

FRAME void added() {
  spin(100);
}

int main(int count, char** arguments) {
  const int threads = atoi(arguments[1]);
  steady();
  wavelens_region_begin("preparing");
  prepare(atoi(arguments[2]));
  wavelens_region_end();
#ifdef REBUILT
  added();
#endif
  std::vector<std::thread> others;
  for (int i = 1; i < threads; ++i) others.emplace_back(share, atoi(arguments[3]));
  share(atoi(arguments[3]));
  for (std::thread& other : others) other.join();
  return count > 4 ? atoi(arguments[4]) : 0;
}
