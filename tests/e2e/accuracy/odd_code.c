// Spins in code whose caller is hard to find: the argument says which.

#include <string.h>
#include <ucontext.h>

#include "cpu_clock.h"

void no_table(uint64_t rounds);
void wrong_table(uint64_t rounds);
void frame_in_rbx(uint64_t rounds);

#define FUNCTION(name, body) ".text\n.type " name ",@function\n" name ":\n" body ".size " name ",.-" name "\n"
#define LOOP "1: dec %rdi\n jnz 1b\n"

// The first two also use the frame pointer for something else. The third is like the loader's lazy binding.
__asm__(FUNCTION("no_table",
                 "push %rbp\n sub $256,%rsp\n xor %ebp,%ebp\n" LOOP "add $256,%rsp\n pop %rbp\n ret\n")
            FUNCTION("wrong_table", ".cfi_startproc\n push %rbp\n push $7\n xor %ebp,%ebp\n" LOOP
                                    "pop %rax\n pop %rbp\n ret\n.cfi_endproc\n")
                FUNCTION("frame_in_rbx",
                         ".cfi_startproc\n push %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_offset rbx,-16\n"
                         "mov %rsp,%rbx\n.cfi_def_cfa_register rbx\n and $-64,%rsp\n call overwrites_rbx\n"
                         "mov %rbx,%rsp\n.cfi_def_cfa_register rsp\n pop %rbx\n.cfi_adjust_cfa_offset -8\n"
                         "ret\n.cfi_endproc\n"));

KEPT void overwrites_rbx(uint64_t rounds) {
  __asm__ volatile("xor %%ebx, %%ebx" : : : "rbx");
  spin(rounds);
}

KEPT void on_own_stack(uint64_t rounds) {
  spin(rounds);
}

// Leaves return addresses in the part of the stack that the next call will use.
KEPT int litter(int depth) {
  volatile int result = depth == 0 ? 0 : litter(depth - 1);
  return result;
}

static void (*target)(uint64_t);

KEPT void caller(void) {
  while (cpu_ns() < 200000000) {
    litter(20);
    target(2000000);
  }
}

int main(int count, char** words) {
  static char stack[1 << 16];
  const char* names[] = {"no_table", "wrong_table", "frame_in_rbx", "on_own_stack"};
  void (*const targets[])(uint64_t) = {no_table, wrong_table, frame_in_rbx, on_own_stack};
  for (int i = 0; i < 4 && count == 2; ++i) {
    if (strcmp(words[1], names[i]) == 0) target = targets[i];
  }
  ucontext_t here;
  ucontext_t there;
  getcontext(&there);
  there.uc_stack = (stack_t){stack, 0, sizeof stack};
  there.uc_link = &here;
  makecontext(&there, caller, 0);
  if (target == on_own_stack) return swapcontext(&here, &there);
  caller();
  return 0;
}
