#include <sys/uio.h>

#include "os.h"

int pgo_rt_checked(long result)
{
    return result < 0 ? -errno : (int)result;
}

unsigned pgo_rt_pid(void)
{
    return (unsigned)syscall(SYS_getpid);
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
    while (digits--)
        pgo_rt_add_char(text, "0123456789abcdef"[number >> 4 * digits & 15]);
}

void pgo_rt_say(const char *message, const char *first, const char *second)
{
    const char *strings[] = {"LLVM Profile ", message, first, "", second, "", "\n"};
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
    syscall(SYS_writev, 2, line, 7L);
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
