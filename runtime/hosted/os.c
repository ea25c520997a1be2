#include <stdarg.h>
#include <sys/uio.h>

#include "os.h"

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
