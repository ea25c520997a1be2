/* -Xdemangler: a program that reads names, one to a line, and writes them demangled. */
#ifndef CLI_LLVM_COV_DEMANGLER_H
#define CLI_LLVM_COV_DEMANGLER_H

#include "cli/command.h"
#include "coverage/model.h"

/* Renames the instances. Fails if the program cannot be started. If it runs and fails, that is told
 * to `observer`, and the names stay. */
bool cli_demangle_with(const cli_words *command, pgo_coverage *coverage,
                       const pgo_observer *observer, pgo_failure *err);

#endif
