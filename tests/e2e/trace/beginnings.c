// Functions that begin in each awkward way. Each adds 1 to its argument.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#include "traced.h"

#define FUNCTION(name, code)                                                                                 \
  long name(long);                                                                                           \
  __asm__(".text; .balign 16; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;" code \
          "; .cfi_endproc; .size " #name ", . - " #name "; .balign 16")

long one = 1;
long plain(long value) {
  return value + 1;
}
long (*pointer)(long) = plain;

FUNCTION(t_borrows_padding, "lea 1(%edi), %eax; ret");
FUNCTION(t_short_branch, "test %edi, %edi; js 1f; lea 1(%rdi), %rax; ret; 1: lea 1(%rdi), %rax; ret");
FUNCTION(t_relative_load, "mov one(%rip), %rax; add %rdi, %rax; ret");
FUNCTION(t_relative_with_constant, "cmpq $1, one(%rip); sete %al; movzbl %al, %eax; add %rdi, %rax; ret");
FUNCTION(t_only_jumps, "jmp plain");
FUNCTION(t_calls_at_once,
         "push %rbx; .cfi_adjust_cfa_offset 8; call plain; pop %rbx; .cfi_adjust_cfa_offset -8; ret");
FUNCTION(
    t_calls_pointer,
    "push %rbx; .cfi_adjust_cfa_offset 8; call *pointer(%rip); pop %rbx; .cfi_adjust_cfa_offset -8; ret");
FUNCTION(t_sets_carry, "mov %rdi, %rax; stc; nop; ret");
FUNCTION(t_takes_carry, "mov %rdi, %rax; adc $0, %rax; ret");
FUNCTION(t_passes_flags,
         "push %rbx; .cfi_adjust_cfa_offset 8; mov %rdi, %rbx; mov %rbx, %rdi; call t_sets_carry; call "
         "t_takes_carry;"
         "pop %rbx; .cfi_adjust_cfa_offset -8; ret");

FUNCTION(t_loops_inside, "mov $2, %cl; 1: dec %cl; jnz 1b; lea 1(%rdi), %rax; ret");
FUNCTION(t_loops_to_start, "1: btc $40, %rdi; jnc 1b; lea 1(%edi), %eax; cltq; ret");
FUNCTION(t_table_leads_inside,
         "xor %ecx, %ecx; 1: inc %ecx; lea 3f(%rip), %rdx; movslq -4(%rdx, %rcx, 4), %rax; add %rdx, %rax; "
         "jmp *%rax;"
         "2: lea 1(%rdi), %rax; ret; .pushsection .rodata; 3: .long 1b - 3b, 2b - 3b; .popsection");
FUNCTION(t_computes_a_label,
         "xor %ecx, %ecx; 1: lea 2f(%rip), %rax; btc $0, %ecx; jc 3f; sub $(2f - 1b), %rax; 3: jmp *%rax; 2: "
         "lea 1(%rdi), %rax; ret");
FUNCTION(t_counts_in_rcx, "xor %ecx, %ecx; jrcxz 1f; ud2; 1: lea 1(%rdi), %rax; ret");
FUNCTION(t_pops_return_address, "lea 1(%rdi), %rax; nop; pop %rcx; .cfi_def_cfa_offset 0; jmp *%rcx");
FUNCTION(t_jumps_to_one_that_does, "nop; nop; nop; nop; jmp t_pops_return_address");
long t_has_no_entry(long);
__asm__(".text; .type t_has_no_entry, @function; t_has_no_entry: lea 1(%rdi), %rax; nop; ret");

TRACED const char* t_asks_for_caller(void) {
  Dl_info caller;
  return dladdr(__builtin_return_address(0), &caller) != 0 && caller.dli_sname != NULL ? caller.dli_sname
                                                                                       : "";
}

TRACED void* t_looks_up_for_caller(const char* name) {
  AFTERWARDS();
  return dlsym(RTLD_NEXT, name);
}

int main(void) {
  long (*const functions[])(long) = {
      t_borrows_padding,     t_short_branch,           t_relative_load,      t_relative_with_constant,
      t_only_jumps,          t_calls_at_once,          t_calls_pointer,      t_passes_flags,
      t_loops_inside,        t_loops_to_start,         t_table_leads_inside, t_counts_in_rcx,
      t_pops_return_address, t_jumps_to_one_that_does, t_has_no_entry,       t_computes_a_label};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; ++i)
    printf("%ld %ld\n", functions[i](41), functions[i](7));
  printf("%ld %s %d\n", t_short_branch(-5), t_asks_for_caller(), t_looks_up_for_caller("puts") != NULL);
}
