"""Branch records that `record` wrote, and the addresses among them, are counted in executions."""
import re
import struct
from pathlib import Path

import pytest
from support.branches import LINES, RECORDS, compile_program
from support.perfdata import EVENT_ID, PERIOD, WEIGHT, Sample, perf_data, text_mappings
from support.tools import pgokit

CONFIG2_AT, CONFIG2_MARK = 112 + 64, b"pgokit1\0"
TYPE_AT, SOFTWARE_TYPE = 112, b"\1"


@pytest.mark.parametrize("period", [3001, 500009])
def test_a_sample_stands_for_its_period_of_taken_branches(period):
    program = compile_program("app", LINES)
    samples = [Sample(7, branches[0][1], branches=branches)
               for _, branches in program.samples(program.walk(1, 20000), 9)
               if len(branches) == RECORDS]
    data = perf_data([*text_mappings(program.path, 0), *samples], more_fields=PERIOD)
    # The writer puts the event's id in the period too.
    data = data.replace(struct.pack("<QQ", EVENT_ID, RECORDS), struct.pack("<QQ", period, RECORDS))

    def ranges_counted(data):
        Path("data").write_bytes(data)
        text = pgokit("gen", "--binary=app", "data", "--skip-symbolization", "-o", "-").stdout
        return sum(map(int, re.findall(r"^\w+-\w+:(\d+)", text, re.M)))

    by_samples = ranges_counted(data)
    scaled = ranges_counted(data[:CONFIG2_AT] + CONFIG2_MARK + data[CONFIG2_AT + 8:])
    assert scaled / by_samples == pytest.approx(period / (RECORDS - 1) / 1000, rel=0.15)


CHECKS = "".join(f"if (sink == {i}) fail({i}); sink++;\n" for i in range(100))
SOURCE = f"""
#define APART __attribute__((noinline))
volatile long sink;
APART void fail(int cause) {{ sink = cause; }}
APART void checks(void) {{ {CHECKS} }}
void _start(void) {{ for (;;) sink++; }}
"""


def entries_beside_branches(program, addresses):
    """Of each function, when some samples have branches and the others only an address."""
    again = program.addresses("_start", "jump")[0]
    top = program.code[again].target
    samples = [Sample(7, top, branches=[(again, top)] * RECORDS),
               *(Sample(7, at) for at in addresses)]
    data = perf_data([*text_mappings(program.path, 0), *samples], more_fields=PERIOD | WEIGHT)
    data = data.replace(struct.pack("<QQ", EVENT_ID, 0), struct.pack("<QQ", 5_000_000, 0))
    data = data[:TYPE_AT] + SOFTWARE_TYPE + data[TYPE_AT + 1:]
    Path("data").write_bytes(data[:CONFIG2_AT] + CONFIG2_MARK + data[CONFIG2_AT + 8:])
    text = pgokit("gen", "--binary=app", "data", "--format=text", "-o", "-").stdout
    return {name: int(count) for name, count in re.findall(r"^(\w+):\d+:(\d+)", text, re.M)}


def test_calls_that_no_sample_saw_do_not_add_up():
    program = compile_program("app", LINES, source=SOURCE)
    entries = entries_beside_branches(program, program.addresses("checks", "conditional")[::20])
    assert entries["checks"] > 100
    assert "fail" not in entries
