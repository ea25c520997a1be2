/* pcre2 FILE ROUNDS: compiles each line of the file as a pattern, and seeks it in the start of the
 * file. */
#include "whole_file.h"

#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { SEARCHED = 1500 };

static size_t count_matches(const char *pattern, size_t size, const char *text)
{
    int error;
    size_t place, count = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, size, 0, &error, &place, NULL);
    if (!code)
        return 0;
    pcre2_match_data *found = pcre2_match_data_create_from_pattern(code, NULL);
    for (size_t at = 0; pcre2_match(code, (PCRE2_SPTR)text, SEARCHED, at, 0, found, NULL) > 0;
         count++)
        at = pcre2_get_ovector_pointer(found)[1] + 1;
    pcre2_match_data_free(found);
    pcre2_code_free(code);
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t size, sum = 0;
    const char *text = whole_file(argv[1], &size);
    for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
        for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1)
            sum += count_matches(line, (size_t)(end - line), text);
    printf("%zu\n", sum);
    return 0;
}
