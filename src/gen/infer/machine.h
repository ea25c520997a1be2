/* What inference needs to know of an instruction, beyond where control goes next. */
#ifndef PGO_GEN_INFER_MACHINE_H
#define PGO_GEN_INFER_MACHINE_H

#include "binary/disasm/instruction.h"

typedef struct pgo_instruction_model {
    /* How long it usually keeps the processor from retiring; the average instruction takes 1. */
    float delay;
    /* An address that it names, which may be that of a jump table; else 0. Entries of 4 bytes
     * count from there, and those of 8 are addresses. */
    uint64_t table;
    unsigned entry_size;
    /* The check before a table: a comparison with the last index, and a jump if above it. */
    uint32_t values_allowed;
    bool jumps_if_above, uses_flags;
} pgo_instruction_model;

pgo_instruction_model pgo_model_instruction(const pgo_binary *binary,
                                            const pgo_instruction *instruction);

/* Where entry `index` of the table leads; 0 if it lies outside the file's data. */
uint64_t pgo_table_target(const pgo_binary *binary, pgo_instruction_model model, size_t index);

#define PGO_BRANCH_DELAY 0.45F

#endif
