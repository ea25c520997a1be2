#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/uio.h>

#include "os.h"

uint64_t pgo_rt_program_mask;
bool pgo_rt_owns_descriptors;

int pgo_rt_checked(long result)
{
    return result < 0 ? -errno : (int)result;
}

/* Like syscall itself, this passes on whatever stands in the place of a missing argument. */
int pgo_rt_call(long number, ...)
{
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long);
    long d = va_arg(rest, long), e = va_arg(rest, long);
    va_end(rest);
    return pgo_rt_checked(syscall(number, a, b, c, d, e));
}

unsigned pgo_rt_pid(void)
{
    return (unsigned)pgo_rt_call(SYS_getpid);
}

unsigned pgo_rt_user(void)
{
#ifdef SYS_geteuid32
    return (unsigned)syscall(SYS_geteuid32);
#else
    return (unsigned)syscall(SYS_geteuid);
#endif
}

void pgo_rt_sleep(long microseconds)
{
    const long time[2] = {0, 1000 * microseconds};
    PGO_RT_CALL(nanosleep, time, NULL);
}

/* If the program has closed a standard stream, what is printed there must not reach a profile. */
int pgo_rt_open(int directory, const char *name, int flags)
{
    int fd = PGO_RT_CALL(openat, directory, name, flags | O_CLOEXEC | O_LARGEFILE | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    if (pgo_rt_owns_descriptors && fd != STDERR_FILENO)
        return fd;
    int higher = PGO_RT_CALL(fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1L);
    pgo_rt_close(fd);
    return higher < 0 ? -EMFILE : higher;
}

void pgo_rt_close(int fd)
{
    if (fd >= 0)
        PGO_RT_CALL(close, fd);
}

int pgo_rt_stat(int directory, const char *name, struct stat *status, int flags)
{
    return PGO_RT_WIDE_CALL(newfstatat, fstatat, directory, name, status, flags);
}

int pgo_rt_read_at(int fd, void *bytes, size_t size, off_t at)
{
    for (size_t done = 0; done < size;) {
        int got = PGO_RT_WIDE_CALL(pread64, pread, fd, (uint8_t *)bytes + done, size - done,
                                   at + (off_t)done);
        if (got <= 0)
            return got ? got : -EIO;
        done += (size_t)got;
    }
    return 0;
}

/* A job cannot be left in the middle of a pipe, nor can a handler run during it. But a signal that
 * has none ends or stops the process, or does nothing. */
void pgo_rt_await_room(int fd)
{
    struct pollfd wanted = {fd, POLLOUT, 0};
    long second[2] = {1, 0};
    if (PGO_RT_CALL(ppoll, &wanted, 1L, second, NULL, 0L))
        return;
    uint64_t mask = pgo_rt_program_mask | PGO_RT_WRITE_SIGNALS;
    for (long number = 1; number <= 64; number++) {
        uintptr_t action[5] = {0}; /* the kernel's struct, which begins with the handler */
        PGO_RT_CALL(rt_sigaction, number, NULL, action, sizeof mask);
        if (action[0])
            mask |= (uint64_t)1 << (number - 1);
    }
    PGO_RT_CALL(ppoll, &wanted, 1L, NULL, &mask, sizeof mask);
}

size_t pgo_rt_working_directory(char path[PATH_MAX])
{
    int length = PGO_RT_CALL(getcwd, path, (size_t)PATH_MAX - 1);
    if (length <= 0 || path[0] != '/') {
        path[0] = 0;
        return 0;
    }
    path[length - 1] = '/';
    path[length] = 0;
    return (size_t)length;
}

uint64_t pgo_rt_parse_decimal(const char *text)
{
    uint64_t number = 0;
    for (; text && *text >= '0' && *text <= '9'; text++)
        number = 10 * number + (uint64_t)(*text - '0');
    return number;
}

pgo_rt_text pgo_rt_open_text(char *buffer, size_t size)
{
    *buffer = 0;
    return (pgo_rt_text){buffer, buffer + size - 1, false};
}

void pgo_rt_add_char(pgo_rt_text *text, char c)
{
    if (text->next == text->last) {
        text->overflowed = true;
        return;
    }
    *text->next++ = c;
    *text->next = 0;
}

void pgo_rt_add_string(pgo_rt_text *text, const char *string)
{
    while (*string)
        pgo_rt_add_char(text, *string++);
}

void pgo_rt_add_decimal(pgo_rt_text *text, uint64_t number)
{
    if (number > 9)
        pgo_rt_add_decimal(text, number / 10);
    pgo_rt_add_char(text, (char)('0' + number % 10));
}

void pgo_rt_add_hex(pgo_rt_text *text, uint64_t number, unsigned digits)
{
    while (digits--) {
        unsigned digit = number >> 4 * digits & 15;
        pgo_rt_add_char(text, (char)(digit < 10 ? '0' + digit : 'a' + digit - 10));
    }
}

void pgo_rt_say(const char *message, const char *first, const char *second)
{
    const char *strings[] = {"LLVM Profile ", message, first, NULL, second, NULL, "\n"};
    struct iovec line[7];
    for (size_t i = 0; i < 7; i++) {
        const char *end = strings[i] ? strings[i] : "";
        bool has_gap = i == 1 || i == 3;
        line[i].iov_base = (void *)end;
        while (*end && !(has_gap && *end == '@'))
            end++;
        line[i].iov_len = (size_t)(end - (const char *)line[i].iov_base);
        if (*end)
            strings[i + 2] = end + 1;
    }
    PGO_RT_CALL(writev, 2, line, 7L);
}

uint64_t pgo_rt_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

uint64_t pgo_rt_hash_string(uint64_t hash, const char *string)
{
    while (*string)
        hash = pgo_rt_mix(hash, (uint8_t)*string++);
    return hash;
}

bool pgo_rt_is_same(const char *a, const char *b)
{
    for (; *a == *b; a++, b++)
        if (!*a)
            return true;
    return false;
}
