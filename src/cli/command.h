/* Commands and their option tables. Parsing, help and the check that a switch applies to the kind
 * of input are all driven by these tables. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/alloc.h"

/* What an option stores at its `offset` in the settings of its group. */
typedef enum cli_type {
    CLI_FLAG,     /* bool; takes =true, =false, =1 and =0 */
    CLI_UNSIGNED, /* unsigned */
    CLI_INT,      /* int */
    CLI_U64,      /* uint64_t */
    CLI_DOUBLE,   /* double */
    CLI_STRING,   /* const char * */
    CLI_LIST,     /* cli_words, one more each time that it is given */
    CLI_REST,     /* cli_words: every operand that follows it */
    CLI_CHOICE,   /* int or enum: `number` plus the position of the word in `value`, "a|b|c" */
    CLI_SELECT,   /* int or enum: `number`; takes no value */
} cli_type;

typedef PGO_VEC(const char *) cli_words;

/* The kinds of input to which an option can be limited. */
enum { CLI_INSTR = 1, CLI_SAMPLE = 2, CLI_MEMORY = 4 };

/* What becomes of the file that an option names. See overwrite.h.
 *
 * No input is dropped in silence. An option that reads a file is a CLI_LIST, all of whose values
 * its command uses, or a CLI_STRING, for which the parser refuses a second file. Under LLVM's names
 * the last one stands, as it does there, with a warning. */
typedef enum cli_role {
    CLI_NO_FILE,
    CLI_READ,
    CLI_RENEWED, /* read, and the output may be its new form */
    CLI_OUTPUT,
    CLI_SIDE_OUTPUT,
} cli_role;

typedef struct cli_option {
    const char *name; /* without dashes; NULL ends a table */
    cli_type type;
    size_t offset;
    const char *value; /* the placeholder for help, or the choices */
    const char *help;
    const char *alias;
    int number;
    unsigned kinds; /* 0: those of its group */
    bool hidden;    /* listed only by --help-hidden */
    cli_role role;
} cli_option;

/* Options with a settings struct of their own. Several commands may share a group. */
typedef struct cli_group {
    const char *title;
    const cli_option *options;
    size_t size;          /* of the settings */
    const void *defaults; /* the settings before parsing; NULL: all zero */
    unsigned kinds;       /* 0: every kind */
} cli_group;

typedef struct cli_args cli_args;

typedef struct cli_command {
    const char *name, *summary;
    const char *operands;           /* for the usage line */
    const char *example;            /* without the program's name and the command's */
    const cli_group *const *groups; /* ended by NULL */
    const char *llvm_heading;       /* what --help opens with under LLVM's name; may be NULL */
    bool runs_a_program;            /* everything from the first operand on is an operand */
    bool renews_operands;           /* the output may replace one; else they are CLI_READ */

    /* Returns the exit status. If it leaves `err` set, that is printed and the status is 1. */
    int (*run)(const cli_args *args, pgo_failure *err);
} cli_command;

/* How we were called. */
struct cli_args {
    const char *program; /* the name of the executable, without its directory */
    bool as_llvm;        /* that name is one of LLVM's */
    const cli_command *command;
    cli_words operands;
    cli_words *rest;              /* takes the operands instead, after an option of type CLI_REST */
    const pgo_observer *observer; /* prints warnings and progress; pass it to the library */
    PGO_VEC(void *) settings;     /* one for each group */
    PGO_VEC(const cli_option *) given;
    enum { CLI_RUN, CLI_HELP, CLI_HELP_ALL, CLI_VERSION } request;
};

/* Fills in `args`, whose command is set, from the words after the command's name. */
bool cli_parse(cli_args *args, const char *const *words, size_t count, pgo_failure *err);
void cli_args_free(cli_args *args);

/* The parsed settings of one of the command's groups. */
void *cli_settings(const cli_args *args, const cli_group *group);
bool cli_given(const cli_args *args, const char *name);

/* Says that option `name` can have no effect, and `why`: an error, or under LLVM's names a warning.
 * Says nothing if the option was not given, or after a failure. Returns whether to go on. */
bool cli_reject(const cli_args *args, const char *name, const char *why, pgo_failure *err);

/* Rejects each given option that applies to none of `kinds`. */
bool cli_check_kinds(const cli_args *args, unsigned kinds, pgo_failure *err);

#endif
