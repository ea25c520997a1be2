/* Files that are given in place of a profile by mistake: recordings, executables, archives, and the
 * profiles of other tools. Whoever refuses a file says what it is, and what to do with it. */
#ifndef PGO_PROFILE_FOREIGN_H
#define PGO_PROFILE_FOREIGN_H

#include "base/source.h"

typedef enum pgo_foreign_kind {
    PGO_FOREIGN_UNKNOWN,
    PGO_FOREIGN_OTHER,     /* a sound file of some other sort */
    PGO_FOREIGN_RECORDING, /* what `gen` takes */
    PGO_FOREIGN_ZEROS,     /* whatever it held is lost */
} pgo_foreign_kind;

typedef struct pgo_foreign {
    pgo_foreign_kind kind;
    const char *what;   /* static, such as "an executable"; NULL if the kind is unknown */
    const char *remedy; /* likewise */
} pgo_foreign;

/* Looks at the first 4 KiB. A file that cannot be read is unknown. */
pgo_foreign pgo_identify_foreign(pgo_source *source);

/* Adds what the file is, if that is known, to the message of a set error. */
void pgo_explain_foreign(pgo_source *source, pgo_failure *err);

#endif
