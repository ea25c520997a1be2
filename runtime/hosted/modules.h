/* Reaching the other modules of the process.
 *
 * Each module has its own copy of the runtime, with hidden symbols. The copies find each other
 * through an ELF note that holds the address of a function for receiving messages.
 *
 * A broadcast holds the loader's lock while its receivers run jobs, so no job may broadcast. */
#ifndef PGO_RT_MODULES_H
#define PGO_RT_MODULES_H

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* Modules may come from different releases: never renumber these. An unknown one is answered 0. */
typedef enum {
    PGO_RT_FLUSH = 1,    /* write what you have counted, and go on from zero; -1: failed */
    PGO_RT_REPORTED = 2, /* the error in `detail` has been printed */
    PGO_RT_STARTING = 3, /* if the string at `detail` is empty, put the start directory there */
    PGO_RT_PROGRAM_STAGE = 4, /* an executable answers with its pgo_rt_stage */
    PGO_RT_IS_UNFINISHED = 5, /* 1 from a module that has yet to write at exit */
    PGO_RT_ALL_FINISHED = 6   /* write what you have counted since you did */
} pgo_rt_message;

/* A module is exiting once its own destructors have run. */
typedef enum { PGO_RT_RUNNING = 1, PGO_RT_EXITING, PGO_RT_FINISHED } pgo_rt_stage;

typedef int pgo_rt_receiver(pgo_rt_message message, uint64_t detail);

#define PGO_RT_NOTE_OWNER "pgokit"
enum { PGO_RT_NOTE_TYPE = 1 };

/* Makes a function this module's receiver. */
#define PGO_RT_ANNOUNCE(receiver)                                                                  \
    __asm__(".pushsection .note.pgokit,\"a\",%note\n"                                              \
            ".balign 4\n"                                                                          \
            ".long 7, 4, 1\n"                                                                      \
            ".asciz \"" PGO_RT_NOTE_OWNER "\"\n"                                                   \
            ".balign 4\n"                                                                          \
            ".long " #receiver " - .\n"                                                            \
            ".popsection")

/* Sends to every module, this one included. Returns the bitwise or of their answers. */
int pgo_rt_broadcast(pgo_rt_message message, uint64_t detail);

/* Whether this module is the executable, and so is never unloaded. */
bool pgo_rt_is_executable(void);

/* The path by which this module was loaded, or NULL. It takes the loader's lock too. */
const char *pgo_rt_module_path(void);

#pragma GCC visibility pop

#endif
