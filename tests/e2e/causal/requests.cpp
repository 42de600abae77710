// Usage: requests SECONDS. A request is half `parse` and half `reply`, and as long again passes between two.
#include <cstdlib>
#include <wavelens/wavelens.hpp>

#include "work.h"

extern "C" APART void helper(double units) {
  WORK(units);
}

extern "C" APART void parse() {
  WORK(2);
}

extern "C" APART void reply() {
  helper(2);
  __asm__ volatile("");
}

extern "C" APART void tidy() {
  WORK(4);
}

int main(int, char** words) {
  for (const double end = static_cast<double>(now_ns()) + 1e9 * atof(words[1]); now_ns() < end;) {
    {
      const wavelens::Latency request("request");
      parse();
      reply();
    }
    tidy();
    wavelens::progress("=<b>\"served\"\x1b");
  }
}
