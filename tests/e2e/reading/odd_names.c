// Spends its time in functions and a thread whose names mean something to terminals, spreadsheets and pages.
#include <sys/prctl.h>
#include <time.h>

#define SPINNER(function, symbol)                                             \
  static void function(void) __asm__("\"" symbol "\"");                       \
  __attribute__((noipa)) static void function(void) {                         \
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 15; clock() < end;) { \
      for (volatile int i = 0; i < 200000; ++i) continue;                     \
    }                                                                         \
  }

SPINNER(formula, "=SUM(A1)")
SPINNER(markup, "<script>'a;b'</script>")
SPINNER(control, "red\x1b[31m\xff")
SPINNER(wide, "計算計算計算計算計算計算計算計算計算計算計算計算")

int main(void) {
  prctl(PR_SET_NAME, "+x\"\n\x1b[2J\xfe");
  formula();
  markup();
  control();
  wide();
  return 0;
}
