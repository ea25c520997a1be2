#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "name.h"

static const char default_name[] = "default.profraw";

/* The expanded name, with NUMBER in each place of the run's number. */
#define NUMBER "\1"
static char name[PATH_MAX];
static int name_error;
static char directory[PATH_MAX]; /* what a relative name is relative to, or "" */

void pgo_rt_say(const char *const *strings)
{
    fputs("LLVM Profile ", stderr);
    for (; *strings; strings++)
        fputs(*strings, stderr);
    fputs("\n", stderr);
}

static int append(char path[PATH_MAX], const char *text, size_t size)
{
    size_t used = strlen(path);
    if (size >= PATH_MAX - used)
        return ENAMETOOLONG;
    memcpy(path + used, text, size);
    path[used + size] = 0;
    return 0;
}

static void add_to_name(const char *text, size_t size)
{
    if (!name_error)
        name_error = append(name, text, size);
}

/* Adds the field that follows a %, and moves past it. Returns why it cannot be used, or NULL. */
static const char *add_field(const char **cursor, const char *text)
{
    const char *field = *cursor + strspn(*cursor, "0123456789");
    if (*field != 'm')
        field = *cursor;
    *cursor = field + (*field != 0);
    const char *value = "";
    switch (*field) {
    case 'p':
    case 'm':
        value = NUMBER;
        break;
    case 'h':
        value = "wasi";
        break;
    case 't':
        value = getenv("TMPDIR");
        if (!value)
            return "Unable to get the TMPDIR environment variable, referenced in ";
        add_to_name(value, strlen(value));
        value = "/";
        break;
    case 'b':
        return "Unable to get binary ID for filename pattern ";
    case 'c':
        PGO_RT_SAY("Warning: WASI has no continuous mode, so ", text, " is written at exit.");
        break;
    default:
        break;
    }
    add_to_name(value, strlen(value));
    return NULL;
}

static const char *read_pattern(const char *text)
{
    name[0] = 0;
    name_error = 0;
    for (const char *next = text; *next;) {
        size_t plain = strcspn(next, "%");
        add_to_name(next, plain);
        next += plain;
        if (!*next)
            break;
        next++;
        const char *warning = add_field(&next, text);
        if (warning)
            return warning;
    }
    return NULL;
}

void pgo_rt_set_pattern(const char *text)
{
    const char *warning = read_pattern(text ? text : default_name);
    if (warning) {
        PGO_RT_SAY("Warning: ", warning, text, ". Using the default name.");
        read_pattern(default_name);
    }
    if (name[0] == '/' || !getcwd(directory, sizeof directory))
        directory[0] = 0;
}

bool pgo_rt_name_is_unique(void)
{
    return strchr(name, *NUMBER) != NULL;
}

/* It is drawn as late as can be, since many runs may start from one snapshot of the memory. */
static int append_number(char path[PATH_MAX])
{
    static uint64_t number;
    if (!number && getentropy(&number, sizeof number))
        return errno;
    char digits[20];
    size_t first = sizeof digits;
    for (uint64_t rest = number; rest; rest /= 10)
        digits[--first] = (char)('0' + rest % 10);
    return append(path, digits + first, sizeof digits - first);
}

/* Starts the path with the name's directory, if the program has left that. */
static int start_path(char path[PATH_MAX])
{
    bool has_left = directory[0] && getcwd(path, PATH_MAX) && strcmp(path, directory) != 0;
    path[0] = 0;
    if (!has_left)
        return 0;
    append(path, directory, strlen(directory));
    return strcmp(directory, "/") == 0 ? 0 : append(path, "/", 1);
}

int pgo_rt_expand_name(char path[PATH_MAX])
{
    int error = start_path(path);
    for (const char *next = name; *next && !error; next++)
        error = *next == *NUMBER ? append_number(path) : append(path, next, 1);
    return error ? error : name_error;
}

int pgo_rt_temporary_name(const char *path, char temporary[PATH_MAX])
{
    static const char prefix[] = ".pgokit-tmp-";
    const char *slash = strrchr(path, '/');
    temporary[0] = 0;
    append(temporary, path, slash ? (size_t)(slash + 1 - path) : 0);
    int error = append(temporary, prefix, sizeof prefix - 1);
    return error ? error : append_number(temporary);
}
