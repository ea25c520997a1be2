/* Linked into the command, this fails the allocation that FAILING_ALLOCATION numbers, from 1, be it
 * ours, a library's or the C library's. If that is 0, it prints how many there were.
 * With CHANGED_FILE, the allocation succeeds, and instead that file is overwritten, in place, with
 * the file CHANGED_TO. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The sanitizer allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

#ifdef __SANITIZE_ADDRESS__
#define ORIGINAL(name) __asm__("__interceptor_" #name)
#else
#define ORIGINAL(name) __asm__("__libc_" #name)
#endif

void *real_malloc(size_t size) ORIGINAL(malloc);
void *real_calloc(size_t count, size_t size) ORIGINAL(calloc);
void *real_realloc(void *block, size_t size) ORIGINAL(realloc);

static long made, failing;

__attribute__((constructor)) static void start(void)
{
    const char *number = getenv("FAILING_ALLOCATION");
    failing = number ? strtol(number, NULL, 10) : -1;
    made = 0;
}

__attribute__((destructor)) static void finish(void)
{
    if (failing == 0)
        fprintf(stderr, "%ld\n", made);
}

static void overwrite(const char *path, const char *source)
{
    int to = open(path, O_WRONLY), from = open(source, O_RDONLY);
    if (ftruncate(to, sendfile(to, from, NULL, 1 << 30)) != 0 || close(to) != 0 || close(from) != 0)
        abort();
}

UNCHECKED static bool fails(void)
{
    if (++made != failing)
        return false;
    const char *path = getenv("CHANGED_FILE"), *source = getenv("CHANGED_TO");
    if (path && source) {
        overwrite(path, source);
        return false;
    }
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those are reserved */
UNCHECKED void *malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

UNCHECKED void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

UNCHECKED void *realloc(void *block, size_t size)
{
    return fails() ? NULL : real_realloc(block, size);
}

UNCHECKED void *reallocarray(void *block, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : realloc(block, size);
}

/* Threads are refused too, so that a number means the same allocation in every run. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    (void)thread, (void)attributes, (void)run, (void)argument;
    return EAGAIN;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
