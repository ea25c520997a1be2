#include "carry/capture/command.h"

#include "base/alloc.h"

/* Each list has a space around every word. */
static const char c_extensions[] = " c cc cp cpp cxx c++ C m mm i ii ";
static const char without_code[] = " -E -M -MM -fsyntax-only -### --precompile --analyze c-header "
                                   "c++-header -emit-pch --version /E /EP /P ";
static const char naming_output[] = " -o --out-dir --crate-name ";

static bool is_listed(const char *list, pgo_str word)
{
    const char *at = list;
    while (word.size && (at = memmem(at + 1, strlen(at + 1), word.data, word.size)))
        if (at[-1] == ' ' && at[word.size] == ' ')
            return true;
    return false;
}

/* Whether the word is that option, with or without a value. */
static bool is_option(pgo_str word, const char *name)
{
    pgo_str before, value;
    pgo_str_split(word, '=', &before, &value);
    return pgo_str_is(before, name);
}

/* What follows rustc's -C in this word; empty if it is no such option. */
static pgo_str codegen_option(pgo_str previous, pgo_str word)
{
    if (pgo_str_is(previous, "-C") || pgo_str_is(previous, "--codegen"))
        return word;
    if (pgo_str_starts(word, "--codegen="))
        return pgo_str_after(word, strlen("--codegen="));
    return pgo_str_after(word, pgo_str_starts(word, "-C") ? 2 : word.size);
}

void pgo_compiler_command_add(pgo_compiler_command *command, const char *text, size_t at)
{
    pgo_str word = pgo_str_of(text), previous = pgo_str_of(at ? command->previous : "");
    pgo_str codegen = codegen_option(previous, word), stem, extension;
    command->previous = text;
    if (is_option(word, "-fprofile-generate")) {
        command->kind = PGO_CLANG_COMMAND;
        command->flag_at = at;
    } else if (is_option(codegen, "profile-generate") || is_option(codegen, "profile_generate")) {
        command->kind = PGO_RUSTC_COMMAND;
        command->flag_at = at;
    } else if (pgo_str_is(word, "-fno-profile-generate")) {
        command->kind = PGO_NOT_INSTRUMENTING;
    }
    command->chooses_color |=
        text[0] == '-' && strstr(text, "color") && strstr(text, "diagnostics");
    command->stops_early |= is_listed(without_code, word);

    bool has_extension = text[0] != '-' && pgo_str_split_last(word, '.', &stem, &extension);
    bool is_c = has_extension && is_listed(c_extensions, extension);
    bool is_source = is_c || (has_extension && pgo_str_is(extension, "rs"));
    command->compiles_c = (command->compiles_c || is_c) && !command->stops_early;
    bool is_output = is_listed(naming_output, previous) || pgo_str_starts(word, "-o") ||
                     pgo_str_starts(word, "/Fo") || is_option(codegen, "metadata");
    if (is_source || is_output) {
        pgo_put_str(&command->key, word);
        pgo_put_char(&command->key, ' ');
    }
}
