"""Recordings built from a list of events, as perf.data or as the text of `perf script`.

    events = [Mmap(7, 0x7f0000001000, 0x1000, 0x1000, "/bin/app"),
              Sample(7, 0x7f0000001010, branches=[(0x7f0000001020, 0x7f0000001010)])]
    Path("app.data").write_bytes(perf_data(events))
    Path("app.script").write_text(perf_script(events))
"""
import struct
from collections import namedtuple

# An event's time is its place in the list, unless it states one.
Mmap = namedtuple("Mmap", "pid start size offset path build_id inode is_code time",
                  defaults=(None, (0, 0, 0), True, None))
Sample = namedtuple("Sample", "pid ip branches stack time", defaults=((), (), None))
Fork = namedtuple("Fork", "pid parent time", defaults=(None,))
Exec = namedtuple("Exec", "pid time", defaults=(None,))
Record = namedtuple("Record", "type body misc time", defaults=(b"", 0, None))
ROUND = Record(68)

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES = (
    1 << bit for bit in range(12))
WEIGHT, IDENTIFIER = 1 << 14, 1 << 16
SAMPLE_ID_ALL, EXCLUDE_CALLCHAIN_USER, DEFER_CALLCHAIN = 18, 22, 38
ANY_BRANCH, ANY_CALL = 1 << 3, 1 << 4
CONTEXT_USER = 2 ** 64 - 512
EVENT_ID = 41


def text_mappings(binary, bias, pid=7, page=4096, **changes):
    """The mmap events of a 64-bit ELF file's code, when it is loaded `bias` bytes up."""
    with open(binary, "rb") as file:
        head = file.read(4096)
    start, size, count = struct.unpack_from("<Q14xHH", head, 32)
    events = []
    for at in range(start, start + size * count, size):
        kind, flags, offset, address, _, length = struct.unpack_from("<IIQQQQ", head, at)
        if kind == 1 and flags & 1:
            lead = address % page
            events.append(Mmap(pid, bias + address - lead, -(-(lead + length) // page) * page,
                               offset - lead, f"/somewhere/{binary.name}")._replace(**changes))
    return events


def padded(data):
    return data + bytes(-len(data) % 8)


class Writer:
    def __init__(self, order, fields):
        self.order, self.fields = order, fields

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def words(self, *pairs):
        return b"".join(data for field, data in pairs if self.fields & field)

    def trailer(self, pid, time):
        word = self.pack("Q", EVENT_ID)
        return self.words((TID, self.pack("ii", pid, pid)), (TIME, self.pack("Q", time)),
                          (ID, word), (STREAM_ID, word), (CPU, bytes(8)), (IDENTIFIER, word))

    def attr(self, size, flags, branch_kinds):
        """Counters are read as a group with ids, and branch stacks have a hardware index."""
        bits = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in (SAMPLE_ID_ALL, *flags))
        read_format = 12 if self.fields & READ else 0
        branch_type = 1 << 17 | 1 | branch_kinds if self.fields & BRANCHES else 0
        return self.pack("IIQQQQQ24xQ", 0, size, 0, 1000, self.fields, read_format, bits,
                         branch_type).ljust(size, b"\0")

    def sample(self, event, time):
        word, chain = self.pack("Q", EVENT_ID), (CONTEXT_USER, *event.stack)
        branches = b"".join(self.pack("QQQ", *branch, 0) for branch in event.branches)
        return self.record(9, self.words(
            (IDENTIFIER, word), (IP, self.pack("Q", event.ip)),
            (TID, self.pack("ii", event.pid, event.pid)), (TIME, self.pack("Q", time)),
            (ADDR, word), (ID, word), (STREAM_ID, word), (CPU, bytes(8)), (PERIOD, word),
            (READ, self.pack("QQQ", 1, time, EVENT_ID)),
            (CALLCHAIN, self.pack(f"Q{len(chain)}Q", len(chain), *chain)),
            (RAW, self.pack("I12s", 12, b"opaque")),
            (BRANCHES, self.pack("QQ", len(event.branches), 5) + branches), (WEIGHT, word)), misc=2)

    def mmap(self, event, time):
        identity = (self.pack("B3x20s", len(event.build_id), event.build_id) if event.build_id
                    else self.pack("IIQQ", *event.inode, 0))
        misc = ((1 if event.pid == -1 else 2) | bool(event.build_id) << 14 |
                (not event.is_code) << 13)
        return self.record(10, self.pack("iiQQQ", event.pid, max(event.pid, 0), *event[1:4]) +
                           identity + self.pack("II", 5 if event.is_code else 1, 2) +
                           padded(event.path.encode() + b"\0") +
                           self.trailer(event.pid, time), misc)

    def event(self, event, place):
        time = place if event.time is None else event.time
        if isinstance(event, Sample):
            return self.sample(event, time)
        if isinstance(event, Mmap):
            return self.mmap(event, time)
        if isinstance(event, Fork):
            return self.record(7, self.pack("iiiiQ", *event[:2], *event[:2], time) +
                               self.trailer(event.parent, time))
        if isinstance(event, Exec):
            return self.record(3, self.pack("ii8s", event.pid, event.pid, b"next") +
                               self.trailer(event.pid, time), misc=1 << 13)
        return self.record(event.type, event.body, event.misc)

    def build_id(self, path, build_id):
        return self.record(67, self.pack("i20sB3x", -1, build_id, len(build_id)) +
                           path.encode().ljust(len(path) // 64 * 64 + 64, b"\0"), misc=1 << 15 | 2)

    def compressed(self, data, kind):
        """One unfinished zstd frame of stored blocks, cut with no regard to the records."""
        packed = b"\x28\xb5\x2f\xfd\x00\x58"
        for at in range(0, len(data), 1000):
            packed += (len(data[at:at + 1000]) << 3).to_bytes(3, "little") + data[at:at + 1000]
        parts = [packed[at:at + 777] for at in range(0, len(packed), 777)]
        return b"".join(self.record(kind, part if kind == 81 else
                                    self.pack("Q", len(part)) + padded(part)) for part in parts)


def perf_data(events, order="<", pipe=False, compression=None, more_fields=0, attr_size=128,
              build_ids=None, flags=(), branch_kinds=ANY_BRANCH):
    """`compression` is the type of record, 81 or 83. `build_ids` maps paths to raw ids."""
    samples = [event for event in events if isinstance(event, Sample)]
    writer = Writer(order, IP | TID | TIME | more_fields |
                    (BRANCHES if any(sample.branches for sample in samples) else 0) |
                    (CALLCHAIN if any(sample.stack for sample in samples) else 0))
    data = b"".join(writer.event(event, place) for place, event in enumerate(events, 1))
    if compression:
        data = writer.compressed(data, compression)
    table = b"".join(writer.build_id(*pair) for pair in (build_ids or {}).items())
    magic, ids = writer.pack("Q", 0x32454c4946524550), writer.pack("Q", EVENT_ID)
    attr = writer.attr(attr_size, flags, branch_kinds)
    if pipe:
        return magic + writer.pack("Q", 16) + writer.record(64, attr + ids) + table + data
    attr += writer.pack("QQ", 104, 8)
    start = 112 + len(attr)
    sections = writer.pack("QQ", start + len(data) + 16, len(table)) + table if table else b""
    return magic + writer.pack("6Q16xQ24x", 104, len(attr), 112, len(attr), start, len(data),
                               4 if table else 0) + ids + attr + data + sections


def script_line(event, pids):
    if isinstance(event, Mmap):
        identity = (f"<{event.build_id.hex()}>" if event.build_id
                    else "{:02x}:{:02x} {} 0".format(*event.inode))
        return (f"PERF_RECORD_MMAP2 {event.pid}/{max(event.pid, 0)}: [{event.start:#x}"
                f"({event.size:#x}) @ {event.offset:#x} {identity}]: "
                f"{'r-xp' if event.is_code else 'r--p'} {event.path}\n")
    if isinstance(event, Fork):
        return f"PERF_RECORD_FORK({event.pid}:{event.pid}):({event.parent}:{event.parent})\n"
    if isinstance(event, Exec):
        return f"PERF_RECORD_COMM exec: next:{event.pid}/{event.pid}\n"
    head = f"{event.pid:5} " if pids else ""
    branches = "".join(f" {source:#x}/{target:#x}/P/-/-/0 " for source, target in event.branches)
    if event.stack:
        return head + "\n" + "".join(f"\t{frame:16x}\n" for frame in event.stack) + branches + "\n"
    return f"{head} {event.ip:16x}{branches}\n"


def perf_script(events, pids=False):
    """As `perf script --show-mmap-events --show-task-events -F [pid,]ip,brstack` prints them."""
    return "".join(script_line(event, pids) for event in events if not isinstance(event, Record))
