# SPDX-License-Identifier: GPL-2.0
"""Makes up recordings, and runs a gpuperf that is built for this machine with sanitizers."""

import functools
import os
import struct
import subprocess

from pmukit import TOP, cache, host
from pmukit.step import JOBS

LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES = 2, 3, 4, 7, 9, 10, 13
ATTR, TRACING_DATA, FEATURE, COMPRESSED, COMPRESSED2 = 64, 66, 80, 81, 83
# IDENTIFIER, RAW, PERIOD, CPU, TIME, TID and IP
SAMPLE_TYPE = 1 << 16 | 1 << 10 | 1 << 8 | 1 << 7 | 1 << 2 | 1 << 1 | 1
SAMPLE_ID_ALL = 1 << 18
TRACEPOINT, GPU_PMU, PC_PMU = 2, 20, 21
PC = "gpu_pc_1"
FEATURE_PMUS = 16
PMUS = struct.pack("=3I16s2I16s", 2, GPU_PMU, 16, b"gpu_ctxsw_3", PC_PMU, 16, PC.encode())
SLEEP, RESET = 4, 3

# The fields are deliberately not in the kernel's order.
TRACEPOINTS = {
    "sched:sched_switch": {"next_pid": "i", "next_comm": "16s", "prev_pid": "i",
                           "prev_comm": "16s"},
    "gpu_ctxsw:gpu_ctxsw_gap": {"reason": "B", "age": "Q", "gpu": "I"},
    "gpu_ctxsw:gpu_ctxsw_switch": {
        "switch_ns": "Q", "tag": "B", "next_ctx": "I", "next_pid": "i", "next_comm": "16s",
        "prev_ctx": "I", "prev_pid": "i", "prev_comm": "16s", "residency_ns": "Q",
        "preempt_ns": "Q", "save_ns": "Q", "restore_ns": "Q", "age": "Q", "gpu": "I"},
}
SCHED, GAP, SWITCH = TRACEPOINTS
A, B, NOBODY = (b"a", 10, 1), (b"b", 20, 2), (b"", 0, 0)


@functools.cache
def gpuperf():
    host.require(*host.TOOLS_NEED, "gcc", "llvm", "make", "zstd")
    flags = "-fsanitize=address,undefined -fno-sanitize-recover=all"

    def make(step, out):
        step.run("make", f"-j{JOBS}", "-C", TOP / "tools/gpuperf", f"OUTPUT={out}",
                 f"CFLAGS=-g -Werror {flags}", f"LDFLAGS={flags}")

    inputs = [flags, TOP / "tools/gpuperf", TOP / "tools/common", *sorted(TOP.glob("tools/*.mk"))]
    return cache.product("host-gpuperf", inputs, ["gpuperf"], make) / "gpuperf"


def run_gpuperf(folder, *arguments, given=None, **variables):
    return subprocess.run([gpuperf(), *arguments], cwd=folder, timeout=600, capture_output=True,
                          input=given, env=os.environ | variables | {
                              "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",
                              "UBSAN_OPTIONS": "exitcode=99", "HOME": str(folder)})


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("=IHH", kind, 0, 8 + len(body)) + body


def describe(name, number):
    text, offset = f"name: {name.split(':')[1]}\nID: {number}\nformat:\n", 0
    text += "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
    for field, code in TRACEPOINTS[name].items():
        size = struct.calcsize(code)
        declaration = f"char {field}[16]" if code == "16s" else f"unsigned int {field}"
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
        offset += size
    return f'{text}\nprint fmt: "none"\n'.encode()


class Recording:
    """A perf.data file. An event is a tracepoint, PC, or the config and config1 of gpu_ctxsw."""

    def __init__(self, *events):
        self.events = events
        self.records = b""

    def add(self, kind, body):
        self.records += record(kind, body)

    def note(self, kind, time, body, cpu=0):
        self.add(kind, body + bytes(-len(body) % 8) + struct.pack("=4Q", 0, time, cpu, 1))

    def sample(self, event, time, pid=0, cpu=0, period=1, ip=0, raw=b"", **values):
        fields = TRACEPOINTS.get(event, {})
        raw += struct.pack("=" + "".join(fields.values()), *(values.get(f, 0) for f in fields))
        self.add(SAMPLE, struct.pack("=QQiiQQQI", self.events.index(event) + 1, ip, pid, pid, time,
                                     cpu, period, len(raw)) + raw)

    def switch(self, time, prev, after, event=SWITCH, **values):
        for side, holder in ("prev", prev), ("next", after):
            values |= zip((f"{side}_comm", f"{side}_pid", f"{side}_ctx"), holder)
        self.sample(event, time, **values)

    def name(self, time, pid, comm):
        self.note(COMM, time, struct.pack("=ii", pid, pid) + comm + b"\0")

    def task(self, kind, time, pid, parent, thread=None):
        self.note(kind, time, struct.pack("=4iQ", pid, parent, thread or pid, parent, time))

    def map(self, time, pid, start, size, offset, path):
        self.note(MMAP2, time, struct.pack("=ii3Q32x", pid, pid, start, size, offset) +
                  os.fsencode(path) + b"\0")

    def compress(self, kind):
        """Put the records in one stream, cut into records at places that suit neither."""
        stream = subprocess.run(["zstd"], input=self.records, capture_output=True).stdout
        self.records = b""
        for start in range(0, len(stream), 24):
            part = stream[start:start + 24]
            if kind == COMPRESSED2:
                self.add(kind, struct.pack("=Q", len(part)) + part)
            else:
                self.records += struct.pack("=IHH", kind, 0, 8 + len(part)) + part

    def attr(self, index):
        event = self.events[index]
        kind, config, config1 = ((TRACEPOINT, 100 + index, 0) if event in TRACEPOINTS else
                                 (PC_PMU, 0, 0) if event == PC else (GPU_PMU, *event))
        return struct.pack("=II5QIIQ", kind, 64, config, 1, SAMPLE_TYPE, 0, SAMPLE_ID_ALL, 0, 0,
                           config1)

    def piped(self):
        tracing = self.tracing_data()
        return (b"PERFILE2" + struct.pack("=Q", 16) +
                b"".join(record(ATTR, self.attr(index) + struct.pack("=Q", index + 1))
                         for index in range(len(self.events))) +
                record(FEATURE, struct.pack("=Q", FEATURE_PMUS) + PMUS) +
                record(TRACING_DATA, struct.pack("=I", len(tracing))) + tracing + self.records)

    def tracing_data(self):
        names = [event for event in self.events if event in TRACEPOINTS]
        data = b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("=I", 4096)
        data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        data += struct.pack("=II", 0, len(names))
        for name in names:
            text = describe(name, 100 + self.events.index(name))
            data += name.split(":")[0].encode() + b"\0" + struct.pack("=IQ", 1, len(text)) + text
        return data

    def __bytes__(self):
        ids = attrs = b""
        for index in range(len(self.events)):
            attrs += self.attr(index) + struct.pack("=2Q", 104 + len(ids), 8)
            ids += struct.pack("=Q", index + 1)
        start = 104 + len(ids) + len(attrs)
        tracing = self.tracing_data()
        features = start + len(self.records) + 32
        return (b"PERFILE2" +
                struct.pack("=12Q", 104, 80, 104 + len(ids), len(attrs), start, len(self.records),
                            0, 0, 1 << 1 | 1 << 16, 0, 0, 0) +
                ids + attrs + self.records +
                struct.pack("=4Q", features, len(tracing), features + len(tracing), len(PMUS)) +
                tracing + PMUS)
