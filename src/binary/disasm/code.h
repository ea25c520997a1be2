/* Where the instructions of a binary begin.
 *
 * Decoding can only start from a known boundary, so the code is cut into runs, each from one
 * symbol to the next or to the end of its section. A run is decoded when it is first asked for, by
 * any number of threads at once. The PLT has no runs. */
#ifndef PGO_BINARY_DISASM_CODE_H
#define PGO_BINARY_DISASM_CODE_H

#include "binary/disasm/instruction.h"
#include "binary/symbols.h"

typedef struct pgo_code pgo_code;

typedef struct pgo_code_run {
    uint64_t start, end;
    size_t count;
    pgo_instruction instructions[]; /* by address, without the invalid ones */
} pgo_code_run;

/* Fails for a machine that we cannot decode. `binary` must outlive the result. */
pgo_code *pgo_code_new(const pgo_binary *binary, const pgo_symbols *symbols, pgo_failure *err);
void pgo_code_free(pgo_code *code);

/* The run that holds `address`; NULL, with `err` still clear, if none does. Its neighbours are
 * those at `start - 1` and `end`. */
const pgo_code_run *pgo_code_run_at(pgo_code *code, uint64_t address, pgo_failure *err);

/* The index of the run's first instruction at or after `address`, which may be the count. */
size_t pgo_code_run_from(const pgo_code_run *run, uint64_t address);

/* The instruction that starts exactly at `address`; NULL if none does. */
const pgo_instruction *pgo_code_at(pgo_code *code, uint64_t address, pgo_failure *err);

#endif
