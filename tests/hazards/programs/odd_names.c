// Works on a thread that it names after its argument. The test renames the function and the files.
#include "hazard.h"

WORK(to_be_renamed)

int main(int, char** argv) {
  CHECK(pthread_setname_np(pthread_self(), argv[1]) == 0);
  to_be_renamed();
}
