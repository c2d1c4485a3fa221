# SPDX-License-Identifier: GPL-2.0
"""Reads and runs the files "plan" below tools/testing. Each line is a tier and a command.

The command "repeat MACHINE OPTION..." stands for every quick run of scripts/vm on that
machine, with those options added. If "except WORD..." follows, the runs that have any of those
words are left out.
"""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool

from . import TOP, Error, tap
from .step import JOBS, interruptibly, tied

TIERS = ("quick", "full", "bench", "stress")


def _lines() -> Iterator[tuple[str, str]]:
    for plan in sorted(TOP.glob("tools/testing/**/plan")):
        for line in plan.read_text().replace("\\\n", " ").splitlines():
            tier, _, command = " ".join(line.split()).partition(" ")
            if tier and not tier.startswith("#") and tier not in TIERS:
                raise Error(f"{plan}: '{tier}' is not one of {', '.join(TIERS)}")
            yield tier, command


def _expand(command: str) -> list[str]:
    if not command.startswith("repeat "):
        return [command]
    _, name, options = command.split(" ", 2)
    options, _, excepted = options.partition(" except ")
    start = f"scripts/vm {name} "
    return [f"{start}{options} {other.removeprefix(start)}" for tier, other in _lines()
            if tier == "quick" and other.startswith(start) and
            not any(word in other for word in excepted.split())]


def commands(tiers: Sequence[str], words: Sequence[str] = ()) -> list[str]:
    """List the commands of some tiers that have all of some words."""
    found = [command for tier, line in _lines() if tier in tiers for command in _expand(line)
             if all(word in command for word in words)]
    if not found:
        raise Error("no planned command matches")
    return found


def _run(command: str) -> tuple[str, tap.Tally, float]:
    start = time.monotonic()
    # Standard error stays ours, to show the progress of builds.
    result = subprocess.run([*tied("TERM"), *shlex.split(command)], cwd=TOP,
                            env=os.environ | {"PYTHONPATH": str(TOP / "scripts")}, check=False,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    output = result.stdout.decode(errors="replace")
    return output, tap.count(output, result.returncode), time.monotonic() - start


def run(planned: Sequence[str], verbose: bool = False, at_once: int = JOBS) -> bool:
    """Run commands that print TAP, side by side. Report, and return whether all passed."""
    total, good = tap.Tally(), True
    # On a signal this waits for no thread, and the commands end with the process.
    with ThreadPool(at_once) as pool:
        results = pool.imap(_run, planned)
        for command in planned:
            output, tally, seconds = interruptibly(results.next)
            if verbose or not tally.good:
                sys.stdout.write(output)
            print(f"{'ok  ' if tally.good else 'FAIL'} {tally.passed:4} passed {seconds:4.0f}s  "
                  f"{command}", flush=True)
            total += tally
            good &= tally.good
    print(total)
    return good
