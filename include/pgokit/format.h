/* The formats that libpgokit writes. */
#ifndef PGOKIT_FORMAT_H
#define PGOKIT_FORMAT_H

typedef enum pgo_output_format {
    PGO_FORMAT_DEFAULT, /* what compilers read: indexed, or for sample profiles extended binary */
    PGO_FORMAT_TEXT,
    PGO_FORMAT_BINARY, /* indexed, or for sample profiles plain binary */
    PGO_FORMAT_GCC     /* sample profiles only: what gcc -fauto-profile reads */
} pgo_output_format;

#endif
