/* A small stack machine that counts Collatz steps. Its dispatch loop and its indirect calls are
 * the sort of code that a profile helps most. Usage: machine [LIMIT] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum opcode { PUSH, LOAD, STORE, APPLY, JUMP, JUMP_IF_ZERO, HALT } opcode;
enum { ADD, MULTIPLY, HALVE, AND, GREATER };
enum { NUMBER, STEPS };

typedef struct instruction {
    opcode op;
    int operand;
} instruction;

static uint64_t add(uint64_t a, uint64_t b)
{
    return a + b;
}

static uint64_t multiply(uint64_t a, uint64_t b)
{
    return a * b;
}

static uint64_t shift_right(uint64_t a, uint64_t b)
{
    return a >> (b & 63);
}

static uint64_t bitwise_and(uint64_t a, uint64_t b)
{
    return a & b;
}

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b;
}

static uint64_t (*const operators[])(uint64_t, uint64_t) = {add, multiply, shift_right, bitwise_and,
                                                            greater};

/* clang-format off */
static const instruction collatz[] = {
    /*  0 */ {LOAD, NUMBER}, {PUSH, 1}, {APPLY, GREATER}, {JUMP_IF_ZERO, 23},
    /*  4 */ {LOAD, STEPS}, {PUSH, 1}, {APPLY, ADD}, {STORE, STEPS},
    /*  8 */ {LOAD, NUMBER}, {LOAD, NUMBER}, {PUSH, 1}, {APPLY, AND}, {JUMP_IF_ZERO, 19},
    /* 13 */ {PUSH, 3}, {APPLY, MULTIPLY}, {PUSH, 1}, {APPLY, ADD}, {STORE, NUMBER}, {JUMP, 0},
    /* 19 */ {PUSH, 1}, {APPLY, HALVE}, {STORE, NUMBER}, {JUMP, 0},
    /* 23 */ {HALT, 0},
};
/* clang-format on */

static uint64_t execute(const instruction *program, uint64_t number)
{
    uint64_t variables[] = {[NUMBER] = number, [STEPS] = 0}, stack[8] = {0};
    for (int next = 0, top = 0;;) {
        instruction i = program[next++];
        switch (i.op) {
        case PUSH:
            stack[++top] = (uint64_t)i.operand;
            break;
        case LOAD:
            stack[++top] = variables[i.operand];
            break;
        case STORE:
            variables[i.operand] = stack[top--];
            break;
        case APPLY:
            top--;
            stack[top] = operators[i.operand](stack[top], stack[top + 1]);
            break;
        case JUMP:
            next = i.operand;
            break;
        case JUMP_IF_ZERO:
            next = stack[top--] ? next : i.operand;
            break;
        case HALT:
            return variables[STEPS];
        }
    }
}

int main(int argc, char **argv)
{
    uint64_t limit = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000, steps = 0;
    for (uint64_t number = 1; number <= limit; number++)
        steps += execute(collatz, number);
    printf("%" PRIu64 " steps for the numbers up to %" PRIu64 "\n", steps, limit);
    return 0;
}
