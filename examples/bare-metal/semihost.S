/* int semihost(int operation, const uintptr_t *arguments): both are already in r0 and r1. */
        .syntax unified
        .thumb
        .global semihost
        .type semihost, %function
semihost:
        bkpt 0xab
        bx lr
