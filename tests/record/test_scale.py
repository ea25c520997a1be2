"""Hardware branch records that `record` wrote are counted in executions."""
import re
import struct
from pathlib import Path

import pytest
from support.branches import LINES, RECORDS, compile_program
from support.perfdata import EVENT_ID, PERIOD, Sample, perf_data, text_mappings
from support.tools import pgokit

CONFIG2_AT, CONFIG2_MARK = 112 + 64, b"pgokit1\0"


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
