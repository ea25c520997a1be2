"""Inlining a hot call of an unrolled loop must leave the callee warm for its other callers."""
import re
import struct
from pathlib import Path

import pytest
from support.branches import LINES, compile_program
from support.perfdata import EVENT_ID, PERIOD, Sample, perf_data, text_mappings
from support.tools import clang, pgokit

CONFIG2_AT, CONFIG2_MARK = 112 + 64, b"pgokit1\0"
ONE_COUNT = 7000  # the period at which a sample of few branches counts once
STRAIGHT = "sink = sink * 3 + 1;" * 40
SOURCE = f"""
volatile long sink;
void inner(void) {{
    {STRAIGHT}
}}
void outer(void) {{
    {STRAIGHT}
    inner();
    sink++;
}}
__attribute__((noinline)) void loop(void) {{
#pragma clang loop unroll(full)
    for (int i = 0; i < 4; i++) {{
        outer();
        sink++;
    }}
}}
__attribute__((noinline)) void other(void) {{
    outer();
    inner();
    sink++;
}}
void _start(void) {{}}
"""


def record(program, copies, others, cut=0):
    """Each sample is one call, with the code before it and all that it runs. `cut` more samples of
    each call in the loop end there."""
    def last_return(function):
        return program.addresses(function, "return")[-1]

    def branches_of(call):
        callee = program.code[program.code[call].target].function
        nested = [it for at in program.addresses(callee, "call") for it in branches_of(at)]
        return [(call, program.symbols[callee]), *nested,
                (last_return(callee), program.code[call].next)]

    samples = []
    for function, counts in ("loop", copies), ("other", others):
        calls = program.addresses(function, "call")
        assert len(calls) == len(counts)
        starts = [program.symbols[function], *(program.code[at].next for at in calls)]
        for start, call, count in zip(starts, calls, counts):
            branches = [(last_return("_start"), start), *branches_of(call)][::-1]
            samples += [Sample(7, branches[0][1], branches=branches)] * count
            samples += [Sample(7, branches[-2][1], branches=branches[-2:])] * cut * (count > 20)
    data = perf_data([*text_mappings(program.path, 0), *samples], more_fields=PERIOD)
    for size in {len(sample.branches) for sample in samples}:  # the period is the event's id
        data = data.replace(struct.pack("<QQ", EVENT_ID, size), struct.pack("<QQ", ONE_COUNT, size))
    Path("data").write_bytes(data[:CONFIG2_AT] + CONFIG2_MARK + data[CONFIG2_AT + 8:])


@pytest.mark.parametrize("cut", [0, 1000])
def test_callees_stay_warm_when_one_copy_has_more_samples(cut):
    record(compile_program("app", LINES, source=SOURCE), [1000, 3000, 1000, 1000], [20, 20], cut)
    pgokit("gen", "--binary=app", "data", "-o", "app.prof")
    code = clang("--target=x86_64-linux-gnu", "-O2", *LINES, "-fprofile-sample-use=app.prof",
                 "app.c", "-S", "-emit-llvm", "-o", "-").stdout
    assert not re.search(r"call void @(outer|inner)", re.search(r"(?s)@loop\(.*?\n}", code)[0])
    for name in "outer", "inner":
        entry = re.search(rf"^define .*@{name}\(.*!prof (!\d+)", code, re.M)[1]
        left = re.search(rf'^{entry} = .*"function_entry_count", i64 (\d+)', code, re.M)[1]
        assert int(left) >= 20, name


def test_counts_that_agree_are_left_alone():
    def heads(copies, others):
        record(program, copies, others)
        text = pgokit("gen", "--binary=app", "data", "--format=text", "-o", "-").stdout
        found = dict(re.findall(r"^(\w+):\d+:(\d+)", text, re.M))
        return int(found["outer"]), int(found["inner"])

    program = compile_program("app", LINES, source=SOURCE)
    assert heads([1000] * 4, [20, 20]) == (4020, 4040)
    assert heads([1000, 3000, 1000, 1000], [0, 0]) == (6000, 6000)  # nothing else needs them
