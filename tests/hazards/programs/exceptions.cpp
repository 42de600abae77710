// Throws through destructors on two threads, and works in a destructor and in a catch block.
#include "hazard.h"

#include <stdexcept>

WORK(in_destructor)
WORK(in_catch)

struct Counted {
  int& count;
  ~Counted() { ++count; }
};

FRAME void descend(int depth, int& destroyed) {
  const Counted counted{destroyed};
  if (depth == 0) throw std::runtime_error("bottom");
  if (depth > 0) descend(depth - 1, destroyed);
}

FRAME void* throw_often(void*) {
  FOR_MS(kWork) {
    int destroyed = 0;
    try {
      descend(9, destroyed);
    } catch (const std::runtime_error&) {
      destroyed += 100;
    }
    CHECK(destroyed == 110);
  }
  return nullptr;
}

FRAME void throw_past_work() {
  struct Working {
    ~Working() { in_destructor(); }
  } working;
  throw 1;
}

int main() {
  const pthread_t other = start(throw_often, nullptr);
  throw_often(nullptr);
  join(other);
  try {
    throw_past_work();
  } catch (int) {
    in_catch();
  }
}
