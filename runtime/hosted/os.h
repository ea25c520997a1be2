/* System calls, text and messages for the file layer.
 *
 * Calls go through syscall(), and text is put together by hand: each libc function would cost
 * every process a symbol look-up and page faults, and may be the program's own, instrumented one.
 * Throughout the layer a failure is a negative errno. */
#ifndef PGO_RT_OS_H
#define PGO_RT_OS_H

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../core/system.h"

#pragma GCC visibility push(hidden)

/* Turns the -1 of a libc call into -errno. */
int pgo_rt_checked(long result);

/* A system call with at most five arguments. */
int pgo_rt_call(long number, ...);
#define PGO_RT_CALL(name, ...) pgo_rt_call(SYS_##name, __VA_ARGS__)

/* A call with file offsets in its arguments. On a 32-bit system only libc knows how to pass them.
 */
#ifdef __LP64__
#define PGO_RT_WIDE_CALL(name, in_libc, ...) PGO_RT_CALL(name, __VA_ARGS__)
#else
#define PGO_RT_WIDE_CALL(name, in_libc, ...) pgo_rt_checked(in_libc(__VA_ARGS__))
#endif

unsigned pgo_rt_pid(void);

/* A string in a fixed buffer, always terminated. What does not fit is dropped and noted. */
typedef struct {
    char *next, *last;
    bool overflowed;
} pgo_rt_text;

pgo_rt_text pgo_rt_open_text(char *buffer, size_t size);
void pgo_rt_add_char(pgo_rt_text *text, char c);
void pgo_rt_add_string(pgo_rt_text *text, const char *string);
void pgo_rt_add_decimal(pgo_rt_text *text, uint64_t number);
void pgo_rt_add_hex(pgo_rt_text *text, uint64_t number, unsigned digits);

bool pgo_rt_is_same(const char *a, const char *b);

/* Prints "LLVM Profile " and the message as one line on standard error. The strings take the places
 * of its first two @ signs. */
void pgo_rt_say(const char *message, const char *first, const char *second);

/* One step of a 64-bit hash. */
uint64_t pgo_rt_mix(uint64_t hash, uint64_t word);

uint64_t pgo_rt_hash_string(uint64_t hash, const char *string);

#pragma GCC visibility pop

#endif
