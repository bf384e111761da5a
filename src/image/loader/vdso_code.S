/* The code of the ranks' vDSO, which vdso.cpp copies. Each function offers the call to a helper in
 * the engine, and makes the system call if that declines. */
#include <asm/errno.h>
#include <asm/unistd.h>

/* vdso.cpp knows this layout as `Stub`. */
.macro stub number
0:
  push %rdi
  push %rsi
  push %rdx
  call *2f(%rip)
  pop %rdx
  pop %rsi
  pop %rdi
  cmp $-ENOSYS, %rax
  jne 1f
  mov $\number, %eax
  syscall
1:
  ret
  .org 0b + 56
2:
  .quad 0
.endm

  .section .rodata
  .p2align 6
  .globl vmpi_vdso_stubs
  .hidden vmpi_vdso_stubs
vmpi_vdso_stubs:
  stub __NR_clock_gettime
  stub __NR_gettimeofday
  stub __NR_time
  stub __NR_getcpu

  .section .note.GNU-stack, "", @progbits
