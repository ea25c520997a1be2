#include "base/utf8.h"

#include "base/number.h"

/* The well-formed UTF-8 sequences of several bytes. The range of the second byte rules out overlong
 * forms, surrogates and what is past U+10FFFF; later bytes are 0x80 to 0xbf. */
static const struct utf8_form {
    uint8_t first_lead, last_lead, length, second_min, second_max;
} utf8_forms[] = {
    {0xc2, 0xdf, 2, 0x80, 0xbf}, {0xe0, 0xe0, 3, 0xa0, 0xbf}, {0xe1, 0xec, 3, 0x80, 0xbf},
    {0xed, 0xed, 3, 0x80, 0x9f}, {0xee, 0xef, 3, 0x80, 0xbf}, {0xf0, 0xf0, 4, 0x90, 0xbf},
    {0xf1, 0xf3, 4, 0x80, 0xbf}, {0xf4, 0xf4, 4, 0x80, 0x8f},
};

/* Of length 0 for a byte that starts no sequence. */
static struct utf8_form form_of(uint8_t lead)
{
    for (size_t i = 0; i < sizeof utf8_forms / sizeof *utf8_forms; i++)
        if (lead >= utf8_forms[i].first_lead && lead <= utf8_forms[i].last_lead)
            return utf8_forms[i];
    return (struct utf8_form){0};
}

size_t pgo_utf8_length(pgo_str text, bool *is_whole)
{
    struct utf8_form form = form_of((uint8_t)text.data[0]);
    uint8_t min = form.second_min, max = form.second_max;
    size_t length = 1;
    for (; length < pgo_min(form.length, text.size); length++) {
        uint8_t byte = (uint8_t)text.data[length];
        if (byte < min || byte > max)
            break;
        min = 0x80;
        max = 0xbf;
    }
    *is_whole = length == form.length;
    return length;
}
