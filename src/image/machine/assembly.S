/* The few things that C++ cannot say. Declared and described in assembly.hpp. */
#include <asm/errno.h>
#include <asm/unistd.h>

.macro label name
  .globl \name
  .hidden \name
\name:
.endm

.macro function name
  .p2align 4
  .type \name, @function
  label \name
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

  .text

function vmpi_resume_user
  mov %rcx, %rax
  wrfsbase %rdx
  xor %edx, %edx
  xrstor64 (%rsi)
  /* iretq sets the stack pointer, the flags and the program counter in one step, and leaves the
   * program's red zone alone. The offsets are those of gregset_t. */
  mov %ss, %eax
  push %rax
  push 120(%rdi)
  push 136(%rdi)
  mov %cs, %eax
  push %rax
  push 128(%rdi)
  mov 0(%rdi), %r8
  mov 8(%rdi), %r9
  mov 16(%rdi), %r10
  mov 24(%rdi), %r11
  mov 32(%rdi), %r12
  mov 40(%rdi), %r13
  mov 48(%rdi), %r14
  mov 56(%rdi), %r15
  mov 72(%rdi), %rsi
  mov 80(%rdi), %rbp
  mov 88(%rdi), %rbx
  mov 96(%rdi), %rdx
  mov 104(%rdi), %rax
  mov 112(%rdi), %rcx
  mov 64(%rdi), %rdi
  iretq
end vmpi_resume_user

function vmpi_run_on_stack
  .cfi_undefined rip
  mov %rdx, %rsp
  call *%rsi
  ud2
end vmpi_run_on_stack

function vmpi_copy
  mov %rdx, %rcx
label vmpi_copy_instruction
  rep movsb
  mov $1, %eax
  ret
label vmpi_copy_failed
  xor %eax, %eax
  ret
end vmpi_copy

function vmpi_interruptible_call
  mov %rdi, %rax
  mov %rdx, %r11
  mov 0(%rsi), %rdi
  mov 16(%rsi), %rdx
  mov 24(%rsi), %r10
  mov 32(%rsi), %r8
  mov 40(%rsi), %r9
  mov 8(%rsi), %rsi
label vmpi_interruptible_begin
  cmpb $0, (%r11)
  jne vmpi_interrupted
  syscall
label vmpi_interruptible_end
  ret
label vmpi_interrupted
  mov $-EINTR, %rax
  ret
end vmpi_interruptible_call

function vmpi_clone
  mov %rcx, %r9
  mov %rdx, %r10
  mov %rsi, %rdx
  xor %esi, %esi
  mov $__NR_clone, %eax
  syscall
  test %rax, %rax
  jz 1f
  ret
1:
  .cfi_undefined rip
  sub $8, %rsp
  mov %r8, %rdi
  call *%r9
  ud2
end vmpi_clone

  .section .note.GNU-stack, "", @progbits
