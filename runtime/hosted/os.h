/* System calls, text and messages for the file layer.
 *
 * Calls go through syscall(), and text is put together by hand: each libc function would cost
 * every process a symbol look-up and page faults, and may be the program's own, instrumented one.
 * Throughout the layer a failure is a negative errno. */
#ifndef PGO_RT_OS_H
#define PGO_RT_OS_H

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../core/system.h"

#pragma GCC visibility push(hidden)

/* Outcomes of the runtime's own, under numbers that its system calls do not otherwise give. */
#define PGO_RT_RETRY (-EEXIST)     /* another process got in between: unlock, and start again */
#define PGO_RT_BUSY (-EINPROGRESS) /* it has waited long enough with signals held back */
#define PGO_RT_IRREPLACEABLE (-ENOTUNIQ) /* no new file can take this one's name */
#define PGO_RT_KEEP_APART (-EALREADY)    /* a temporal profile, which no pool may sum */
#define PGO_RT_MISMATCH (-EPROTO)        /* the module's records are of no known version */
#define PGO_RT_UNALIGNED (-EMEDIUMTYPE)  /* the counters can be neither mapped nor redirected */

/* The signals that a failed write raises. */
#define PGO_RT_WRITE_SIGNALS ((uint64_t)1 << (SIGXFSZ - 1) | (uint64_t)1 << (SIGPIPE - 1))

/* The signals that the program itself had blocked when the running job began. */
extern uint64_t pgo_rt_program_mask;

/* The running job has a descriptor table of its own, and can get no more descriptors than that. */
extern bool pgo_rt_owns_descriptors;

/* Turns the -1 of a libc call into -errno. */
int pgo_rt_checked(long result);

/* A system call with at most five arguments. */
int pgo_rt_call(long number, ...);
#define PGO_RT_CALL(name, ...) pgo_rt_call(SYS_##name, __VA_ARGS__)

/* A call with file offsets in its arguments. On a 32-bit system only libc knows how to pass them.
 * `name` is pasted at once, since musl defines pread64 as a macro. */
#ifdef __LP64__
#define PGO_RT_WIDE_CALL(name, in_libc, ...) pgo_rt_call(SYS_##name, __VA_ARGS__)
#else
#define PGO_RT_WIDE_CALL(name, in_libc, ...) pgo_rt_checked(in_libc(__VA_ARGS__))
#endif

unsigned pgo_rt_pid(void);
unsigned pgo_rt_user(void);
void pgo_rt_sleep(long microseconds);

/* Returns the descriptor, which is closed on exec and is not that of a standard stream. */
int pgo_rt_open(int directory, const char *name, int flags);
/* Does nothing if `fd` is negative. */
void pgo_rt_close(int fd);
int pgo_rt_stat(int directory, const char *name, struct stat *status, int flags);
/* -EIO if the file ends first. */
int pgo_rt_read_at(int fd, void *bytes, size_t size, off_t at);

/* Waits until a pipe takes more. After a second, signals that have no handler are let in. */
void pgo_rt_await_room(int fd);

/* Stores the path with a final slash. Returns its length, or 0 if it cannot be had. */
size_t pgo_rt_working_directory(char path[PATH_MAX]);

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

/* Stops at the first character that is no digit. NULL gives 0. */
uint64_t pgo_rt_parse_decimal(const char *text);

bool pgo_rt_is_same(const char *a, const char *b);

/* Prints "LLVM Profile " and the message as one line on standard error. The strings take the places
 * of its first two @ signs. */
void pgo_rt_say(const char *message, const char *first, const char *second);

/* One step of a 64-bit hash. */
uint64_t pgo_rt_mix(uint64_t hash, uint64_t word);

uint64_t pgo_rt_hash_string(uint64_t hash, const char *string);

#pragma GCC visibility pop

#endif
