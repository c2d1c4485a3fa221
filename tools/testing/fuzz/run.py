#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""run.py SEED SECONDS: fuzz the parsers in targets.c, for so long in all, printing TAP."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / "consumers")]

import gpuperf_recording as files  # noqa: E402
from pmukit import TOP, cache, host  # noqa: E402

HERE = Path(__file__).resolve().parent
SOURCES = [HERE / "targets.c", TOP / "tools/gpuload/shader_object.c",
           *(TOP / f"tools/common/{name}.c" for name in ("alloc", "kernels", "number")),
           *(path for pattern in ("lib/*.c", "code/*.c", "perfdata/*.c", "profile/profile.c",
                                  "objects/runtime.c", "objects/uri.c", "timeline/*.c")
             for path in sorted(TOP.glob(f"tools/gpuperf/{pattern}")))]
# The tools free nothing that their exit would, so each process gets only so many inputs.
RUNS = 20000


def build(step, out):
    host.require(*host.TOOLS_NEED, "libclang-rt-dev", "make", "zstd")
    step.run("clang", "-g", "-O1", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{TOP}/tools/gpuperf",
             f"-I{TOP}/tools/common", f"-idirafter{TOP}/include/uapi",
             "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
             *(f"-D{name}=fuzz_{name}" for name in ("err", "errx", "exit", "mmap")), *SOURCES,
             "-lelf", "-liberty", "-ltraceevent", "-lzstd", "-o", out / "fuzz")
    step.run("make", "-C", TOP / "tools/gpuload", f"OUTPUT={out}", "CFLAGS=-Os")


def recordings():
    for event in files.SWITCH, (0, 0):
        recording = files.Recording(files.SCHED, files.GAP, event, files.PC)
        recording.map(1, 10, 0x1000, 0x100, 0, "/a.objects/b/c")
        recording.sample(files.PC, 5, 10, ip=0x1010, raw=bytes(20))
        recording.name(1, 10, b"name")
        recording.task(files.FORK, 2, 20, 10)
        for time_ns in 10, 20, 30:
            recording.switch(time_ns, files.A, files.B, files.SCHED)
            recording.switch(time_ns + 1, files.A, files.B, event)
            recording.sample(files.GAP, time_ns + 2)
            recording.note(files.LOST, time_ns + 3, bytes(16))
        recording.task(files.EXIT, 40, 20, 10)
        yield bytes(recording)
        yield recording.piped()
        recording.compress(files.COMPRESSED)
        yield bytes(recording)


def fuzz(program, target, examples, seed, seconds):
    """Return how many inputs were tried, and the report of any that did harm."""
    end, total = time.monotonic() + seconds, 0
    # Each input is written to a file, which a disk would slow down.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        corpus = cache.fresh(Path(folder, "corpus"))
        for number, example in enumerate(examples):
            (corpus / str(number)).write_bytes(example)
        while (left := end - time.monotonic()) > 0:
            result = subprocess.run(
                [program, corpus, f"-seed={seed + total}", f"-runs={RUNS}", "-timeout=20",
                 f"-max_total_time={int(left) + 1}", "-detect_leaks=0", "-close_fd_mask=2",
                 "-print_final_stats=1", f"-artifact_prefix={cache.work('fuzz')}/{target}-"],
                cwd=folder, env=os.environ | {"TARGET": target, "ASAN_OPTIONS": "detect_leaks=0"},
                capture_output=True, text=True, errors="replace")
            if result.returncode:
                return total, result.stderr[-5000:] or "the fuzzer died"
            total += int(re.search(r"executed_units: (\d+)", result.stderr)[1])
    return total, ""


def main():
    seed, seconds = map(int, sys.argv[1:])
    inputs = [HERE, TOP / "tools/gpuperf", TOP / "tools/gpuload"]
    built = cache.product("fuzzer", inputs, ["fuzz"], build)
    shaders = [path.read_bytes() for path in sorted(built.glob("*.hsaco"))]
    examples = {
        "timeline": list(recordings()),
        "rewrite": list(recordings()),
        "uri": [b"file:///a%20b#offset=0x10&size=20", b"memory://1#offset=0x10&size=20"],
        "code_object": shaders,
        "runtime": [(built / "libhsa-runtime-gpuload.so").read_bytes()],
        "shader": shaders,
    }

    print(f"1..{len(examples)}")
    for number, target in enumerate(examples, 1):
        total, report = fuzz(built / "fuzz", target, examples[target], seed,
                             seconds / len(examples))
        print("".join(f"# {line}\n" for line in report.splitlines()), end="")
        print(f"{'not ok' if report else 'ok'} {number} {target}: {total} inputs", flush=True)


main()
