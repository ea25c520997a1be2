#include "carry/words.h"

#include "binary/demangle.h"
#include "profile/static_names.h"

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_in_word(char c)
{
    return is_small(c) || is_capital(c) || (c >= '0' && c <= '9') || c & 0x80;
}

pgo_str pgo_plain_name(pgo_str name, pgo_buffer *room)
{
    room->size = 0;
    pgo_put_demangled(room, pgo_split_static_name(name).symbol);
    return pgo_buffer_text(room);
}

uint32_t pgo_bare_name_hash(pgo_str plain)
{
    uint32_t last = 0, before = 0;
    for (size_t i = 0, depth = 0; i < plain.size;) {
        size_t start = i;
        while (i < plain.size && (is_in_word(plain.data[i]) || plain.data[i] == '_'))
            i++;
        pgo_str word = {plain.data + start, i - start};
        if (word.size == 0) {
            char sign = plain.data[i++];
            if (sign == '<' || sign == '(' || sign == '[')
                depth++;
            else if (depth && (sign == '>' || sign == ')' || sign == ']'))
                depth--;
        } else if (depth == 0 && !pgo_str_is(word, "const")) {
            if (pgo_str_is(word, "operator"))
                for (; i < plain.size && plain.data[i] != '(' && plain.data[i] != ' '; i++)
                    word.size++;
            before = start && plain.data[start - 1] == ':' ? last : 0;
            last = pgo_feature_of_text(1, word);
        }
    }
    return pgo_feature_of_pair(before, last);
}

bool pgo_next_name_word(pgo_str *rest, uint32_t *word)
{
    size_t start = 0;
    while (start < rest->size && !is_in_word(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && is_in_word(rest->data[end])) {
        if (end > start && is_capital(rest->data[end]) && is_small(rest->data[end - 1]))
            break;
        end++;
    }
    *word = pgo_feature_of_text(1, (pgo_str){rest->data + start, end - start});
    *rest = pgo_str_after(*rest, end);
    return end > start;
}
