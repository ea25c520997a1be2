/* The tokens of LLVM's textual IR, without what says nothing of the code's meaning: punctuation,
 * alignments, and attributes that have arguments. */
#ifndef PGO_CARRY_CAPTURE_TOKENS_H
#define PGO_CARRY_CAPTURE_TOKENS_H

#include "base/buffer.h"

typedef enum pgo_ir_token_kind {
    PGO_IR_WORD,
    PGO_IR_NUMBER,
    PGO_IR_STRING,
    PGO_IR_LOCAL,    /* %name: a value, a block or a type */
    PGO_IR_GLOBAL,   /* @name */
    PGO_IR_METADATA, /* !name */
} pgo_ir_token_kind;

typedef struct pgo_ir_token {
    pgo_ir_token_kind kind;
    bool is_called; /* arguments follow at once */
    pgo_str text;   /* without its sign and its quotes, and still escaped */
} pgo_ir_token;

/* Takes the next token from `rest`. False at its end, or at a comment. */
bool pgo_next_ir_token(pgo_str *rest, pgo_ir_token *token);

/* Appends the bytes that the text of a name or string stands for. */
void pgo_put_ir_unescaped(pgo_buffer *out, pgo_str text);

#endif
