#include "base/str.h"

#include "base/number.h"

int pgo_str_compare(pgo_str a, pgo_str b)
{
    size_t common = pgo_min(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : pgo_compare(a.size, b.size);
}

int pgo_order_str(const void *a, const void *b)
{
    return pgo_str_compare(*(const pgo_str *)a, *(const pgo_str *)b);
}

bool pgo_str_contains(pgo_str text, pgo_str part)
{
    return part.size == 0 || (text.size && memmem(text.data, text.size, part.data, part.size));
}

pgo_str pgo_str_trim(pgo_str text)
{
    while (text.size && pgo_is_blank(text.data[0]))
        text = pgo_str_after(text, 1);
    while (text.size && pgo_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool split_at(pgo_str text, const char *at, pgo_str *before, pgo_str *after)
{
    if (!at) {
        *before = text;
        *after = (pgo_str){"", 0};
        return false;
    }
    *before = (pgo_str){text.data, (size_t)(at - text.data)};
    *after = pgo_str_after(text, before->size + 1);
    return true;
}

bool pgo_str_split(pgo_str text, char separator, pgo_str *before, pgo_str *after)
{
    return split_at(text, text.size ? memchr(text.data, separator, text.size) : NULL, before,
                    after);
}

bool pgo_str_split_last(pgo_str text, char separator, pgo_str *before, pgo_str *after)
{
    return split_at(text, text.size ? memrchr(text.data, separator, text.size) : NULL, before,
                    after);
}

static unsigned take_base(pgo_str *text)
{
    if (text->size < 2 || text->data[0] != '0')
        return 10;
    unsigned base;
    switch (text->data[1] | 0x20) { /* in lower case */
    case 'x':
        base = 16;
        break;
    case 'b':
        base = 2;
        break;
    case 'o':
        base = 8;
        break;
    default:
        return 8;
    }
    *text = pgo_str_after(*text, 2);
    return base;
}

bool pgo_str_to_u64(pgo_str text, unsigned base, uint64_t *value)
{
    if (base == 0)
        base = take_base(&text);
    uint64_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';
        if (digit > 9) {
            unsigned letter = ((unsigned char)text.data[i] | 0x20U) - 'a';
            digit = letter < 26 ? letter + 10 : base;
        }
        if (digit >= base)
            return false;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    *value = number;
    return text.size > 0;
}
