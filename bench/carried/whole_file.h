/* The input of a driver. */
#ifndef WHOLE_FILE_H
#define WHOLE_FILE_H

#include <stdio.h>
#include <stdlib.h>

/* The first 4 MiB, followed by a NUL. */
static char *whole_file(const char *path, size_t *size)
{
    static char text[(4 << 20) + 1];
    FILE *file = fopen(path, "rb");
    if (!file)
        abort();
    *size = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    return text;
}

#endif
