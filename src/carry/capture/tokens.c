#include "carry/capture/tokens.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_name(char c)
{
    bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    return is_letter || is_digit(c) || c == '.' || c == '_' || c == '$' || c == '-' || c == '+';
}

/* A quote within a string is always escaped as \22. */
static pgo_str take_name(pgo_str *rest)
{
    pgo_str name = {rest->data, 0};
    if (rest->size && rest->data[0] == '"') {
        pgo_str_split(pgo_str_after(*rest, 1), '"', &name, rest);
        return name;
    }
    while (name.size < rest->size && is_in_name(name.data[name.size]))
        name.size++;
    *rest = pgo_str_after(*rest, name.size);
    return name;
}

static void skip_parentheses(pgo_str *rest)
{
    size_t at = 0, depth = 0;
    do {
        depth += rest->data[at] == '(';
        depth -= rest->data[at] == ')';
    } while (++at < rest->size && depth);
    *rest = pgo_str_after(*rest, at);
}

static bool starts_token(char c, pgo_ir_token_kind *kind)
{
    if (c == '%')
        *kind = PGO_IR_LOCAL;
    else if (c == '@')
        *kind = PGO_IR_GLOBAL;
    else if (c == '!')
        *kind = PGO_IR_METADATA;
    else if (c == '"')
        *kind = PGO_IR_STRING;
    else if (is_digit(c) || c == '-')
        *kind = PGO_IR_NUMBER;
    else if (is_in_name(c) || c == '#')
        *kind = PGO_IR_WORD;
    else
        return false;
    return true;
}

bool pgo_next_ir_token(pgo_str *rest, pgo_ir_token *token)
{
    while (rest->size && rest->data[0] != ';') {
        char first = rest->data[0];
        bool is_token = starts_token(first, &token->kind);
        if (!is_token || token->kind >= PGO_IR_LOCAL || first == '#')
            *rest = pgo_str_after(*rest, 1);
        if (!is_token)
            continue;
        token->text = take_name(rest);
        token->is_called = rest->size && rest->data[0] == '(';
        if (token->kind != PGO_IR_WORD)
            return true;
        if (token->is_called) {
            skip_parentheses(rest);
        } else if (pgo_str_is(token->text, "align") && rest->size) {
            *rest = pgo_str_after(*rest, 1);
            take_name(rest);
        } else if (first != '#') {
            return true;
        }
    }
    return false;
}

void pgo_put_ir_unescaped(pgo_buffer *out, pgo_str text)
{
    for (pgo_str plain; text.size;) {
        bool has_escape = pgo_str_split(text, '\\', &plain, &text);
        pgo_put_str(out, plain);
        if (!has_escape)
            break;
        uint64_t byte = '\\';
        bool is_hex = text.size >= 2 && pgo_str_to_u64((pgo_str){text.data, 2}, 16, &byte);
        pgo_put_char(out, is_hex ? (char)byte : '\\');
        text = pgo_str_after(text, is_hex ? 2 : pgo_min(text.size, 1));
    }
}
