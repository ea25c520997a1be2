"""Reading pprof's files, by their profile.proto."""
import gzip
import io
from collections import namedtuple
from pathlib import Path

Frame = namedtuple("Frame", "name start_line line")


def take_number(data):
    number = shift = 0
    while (byte := data.read(1)[0]) & 0x80:
        number, shift = number | (byte & 0x7f) << shift, shift + 7
    return number | byte << shift


def message(content):
    """The fields of a protocol buffer, as number -> list of numbers or bytes."""
    data, fields = io.BytesIO(content), {}
    while data.tell() < len(content):
        key, value = take_number(data), take_number(data)
        fields.setdefault(key >> 3, []).append(data.read(value) if key & 7 else value)
    return fields


def pprof_samples(path):
    """Each one's frames, from the outermost on, and its value."""
    profile = message(gzip.decompress(Path(path).read_bytes()))
    assert profile[6][0] == b""
    functions = {f[1][0]: (profile[6][f[2][0]].decode(), f[5][0]) for f in map(message, profile[5])}
    lines = {place[1][0]: message(place[4][0]) for place in map(message, profile[4])}
    frames = {number: Frame(*functions[line[1][0]], line[2][0]) for number, line in lines.items()}
    for sample in map(message, profile[2]):
        ids, stack = io.BytesIO(sample[1][0]), []
        while ids.tell() < len(sample[1][0]):
            stack.insert(0, frames[take_number(ids)])
        yield stack, sample[2][0]


def pprof_stacks(path):
    for stack, value in pprof_samples(path):
        yield f"{';'.join(frame.name for frame in stack)} {value}"
