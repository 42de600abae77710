// Uses every form of operator new and operator delete. It is a program, or a plug-in for heap.c.
#include <new>

#include "planted.h"

// Clang declares these only when it is asked to.
void operator delete(void*, size_t) noexcept;
void operator delete[](void*, size_t) noexcept;
void operator delete(void*, size_t, std::align_val_t) noexcept;
void operator delete[](void*, size_t, std::align_val_t) noexcept;

constexpr std::align_val_t kWide{64};

FRAME void every_form(bool frees) {
  void* blocks[] = {operator new(1),
                    operator new[](2),
                    operator new(4, std::nothrow),
                    operator new[](8, std::nothrow),
                    operator new(64, kWide),
                    operator new[](128, kWide),
                    operator new(256, kWide, std::nothrow),
                    operator new[](512, kWide, std::nothrow),
                    operator new(16),
                    operator new[](32),
                    operator new(1024, kWide),
                    operator new[](2048, kWide)};
  used(blocks);
  if (!frees) return;
  operator delete(blocks[0]);
  operator delete[](blocks[1]);
  operator delete(blocks[2], std::nothrow);
  operator delete[](blocks[3], std::nothrow);
  operator delete(blocks[4], kWide);
  operator delete[](blocks[5], kWide);
  operator delete(blocks[6], kWide, std::nothrow);
  operator delete[](blocks[7], kWide, std::nothrow);
  operator delete(blocks[8], 16);
  operator delete[](blocks[9], 32);
  operator delete(blocks[10], 1024, kWide);
  operator delete[](blocks[11], 2048, kWide);
}

FRAME void failing() {
  static volatile size_t too_much = SIZE_MAX / 4;
  CHECK(used(operator new(too_much, std::nothrow)) == nullptr);
  try {
    used(operator new[](too_much));
  } catch (const std::bad_alloc&) {
    return;
  }
  CHECK(false);
}

FRAME void freed() {
  every_form(true);
}

FRAME void leaked() {
  every_form(false);
}

FRAME void enter() {
  failing();
  freed();
  leaked();
}

int main() {
  enter();
}
