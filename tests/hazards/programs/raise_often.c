// Sends itself the signals that wavelens samples with, and must get each one exactly once.
#include "hazard.h"

static volatile long received;

static void receive(int) {
  ++received;
}

FRAME void raise_often(void) {
  long sent = 0;
  FOR_MS(2 * kWork) {
    raise(SIGTRAP);
    raise(SIGURG);
    __asm__ volatile("int3");
    sent += 3;
    CHECK(received == sent);
  }
}

int main(void) {
  signal(SIGTRAP, receive);
  signal(SIGURG, receive);
  raise_often();
}
