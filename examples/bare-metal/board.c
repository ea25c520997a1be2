/* Start-up for a Cortex-M3 without an operating system or libc. After main, the profile leaves
 * through semihosting; on real hardware the writer could as well feed a UART or a flash page.
 * This file is not instrumented. */
#include <stdint.h>

#include "../../runtime/include/pgokit_rt.h"

int main(void);
void reset(void);

/* Instrumented code refers to this to bring in a runtime's start-up code. There is none here. */
int __llvm_profile_runtime;

/* From board.ld. */
extern uint32_t stack_top[], data_image[], data_start[], data_end[], bss_end[];

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*entry)(void);
} vectors = {stack_top, reset};

enum { OPEN = 0x01, CLOSE = 0x02, WRITE = 0x05, EXIT = 0x20 };
enum { WRITE_BINARY = 5, APPLICATION_EXIT = 0x20026 };

/* Asks the debugger, or qemu, to do something. In semihost.S. */
int semihost(int operation, const uintptr_t *arguments);

/* The call returns how many bytes it did not write, which suits a pgo_rt_writer. */
static int write_to_host(void *file, const void *bytes, size_t size)
{
    const uintptr_t arguments[] = {*(uintptr_t *)file, (uintptr_t)bytes, size};
    return semihost(WRITE, arguments);
}

static int save_profile(void)
{
    static const char name[] = "firmware.profraw";
    static const uintptr_t arguments[] = {(uintptr_t)name, WRITE_BINARY, sizeof name - 1};
    uintptr_t file = (uintptr_t)semihost(OPEN, arguments);
    if (file == UINTPTR_MAX)
        return -1;
    int status = pgo_rt_write_profile(write_to_host, &file);
    return semihost(CLOSE, &file) | status;
}

void reset(void)
{
    const uint32_t *image = data_image;
    for (uint32_t *word = data_start; word < bss_end; word++)
        *word = word < data_end ? *image++ : 0;
    int status = main();
    const uintptr_t arguments[] = {APPLICATION_EXIT, save_profile() ? 2 : (uintptr_t)status};
    semihost(EXIT, arguments);
}
