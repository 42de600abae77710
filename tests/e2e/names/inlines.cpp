#include <algorithm>
#include <vector>

#include "spin.h"

volatile unsigned long sink;

namespace shapes {

struct Point {
  long x = 0;
};

template <class T>
struct Grid {
  [[gnu::always_inline]] void visit(const T& cell) const { sink = sink * 31 + cell; }
};

// Called both ways: inlined, and through the pointer.
template <class T>
[[gnu::always_inline]] static inline void both_ways(T count) {
  for (T i = 0; i < count; ++i) Grid<T>().visit(i);
}
void (*volatile out_of_line)(unsigned long) = both_ways<unsigned long>;

namespace {

// Never out of line, so it has no symbol, and GCC gives it no linkage name.
[[gnu::always_inline]] inline void only_inlined(const Point& point, const char* const*, size_t count,
                                                int (*)(void*)) {
  for (size_t i = 0; i < count; ++i) sink = sink * 17 + point.x;
}

}  // namespace

[[gnu::noinline]] void outer(std::vector<int>& values) {
  both_ways(50000UL);
  out_of_line(50000);
  only_inlined(Point{3}, nullptr, 50000, nullptr);
  for (int& value : values) value = static_cast<int>(sink = sink * 31 + 7);
  std::sort(values.begin(), values.end(), [](int a, int b) { return a > b; });
}

}  // namespace shapes

int main(int argc, char** argv) {
  std::vector<int> values(2000);
  for (const clock_t end = deadline(argc, argv); clock() < end;) shapes::outer(values);
}
