# SPDX-License-Identifier: GPL-2.0
"""A build step: its commands write to a log while the user sees progress."""

import contextlib
import multiprocessing
import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from . import CONSOLE, Error, say

Result = TypeVar("Result")

JOBS = len(os.sched_getaffinity(0))
CAUSE = re.compile(r"(?i:\berror:)|^E: |FAILED|No rule to make|undefined reference|No space left")

# What a calling make passes down is meant for our Makefile, not for Linux's.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")} | {"LC_ALL": "C"}


def tied(signal_name: str) -> list[str]:
    """Return the prefix for a command that is to get a signal if this process dies."""
    return ["setpriv", f"--pdeathsig={signal_name}", "--"]


def interruptibly(wait: Callable[[float], Result]) -> Result:
    """Wait for another thread's result, by a function that takes a timeout in seconds.

    Python runs signal handlers only in the main thread, and does not wake that for a signal which
    another thread has taken.
    """
    while True:
        with contextlib.suppress(queue.Empty, multiprocessing.TimeoutError):
            return wait(0.5)


def together(*builds: Callable[[], Path]) -> list[Path]:
    """Run some builds at once, so that one's downloads and links leave no core idle.

    The first failure is raised at once. The other builds end with this process.
    """
    results: dict[int, Path] = {}
    outcomes: queue.Queue[BaseException | None] = queue.Queue()

    def run(number: int) -> None:
        try:
            results[number] = builds[number]()
            outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    for number in range(len(builds)):
        threading.Thread(target=run, args=[number], daemon=True).start()
    for _ in builds:
        if failure := interruptibly(lambda seconds: outcomes.get(timeout=seconds)):
            raise failure
    return [results[number] for number in range(len(builds))]


class Step:
    """Runs the commands of one step. Use it in a with statement."""

    # The steps of all threads, oldest first
    running: list["Step"] = []

    def __init__(self, name: str, log: Path) -> None:
        self.name = name
        self.log = log
        self.start = time.monotonic()

    def __enter__(self) -> "Step":
        self.log.write_text("")
        say(f"{self.name}: preparing (log: {self.log})")
        self.running.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        self.running.remove(self)
        if kind is None:
            say(f"{self.name}: done in {self._elapsed()}")

    def _elapsed(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.start), 60)
        return f"{minutes}m{seconds:02}s"

    def _lines(self, offset: int) -> list[str]:
        with open(self.log, "rb") as log:
            log.seek(offset)
            return log.read().decode(errors="replace").splitlines()

    def _show_progress(self, offset: int) -> None:
        latest = " ".join("".join(self._lines(offset)[-1:]).split())
        line = f"{self.name}: {self._elapsed()} {latest}"
        if not sys.stderr.isatty():
            say(line[:79])
            return
        # A terminal has one line for all the steps.
        if len(steps := self.running[:]) > 1:
            line = ", ".join(f"{step.name}: {step._elapsed()}" for step in steps)
        with CONSOLE:
            print(f"\r{line[:79]}\033[K", end="", file=sys.stderr, flush=True)

    def _wait(self, process: "subprocess.Popen[bytes]", offset: int) -> int:
        while True:
            try:
                return process.wait(1 if sys.stderr.isatty() else 30)
            except subprocess.TimeoutExpired:
                self._show_progress(offset)

    def run(self, *command: str | Path, cwd: Path | None = None,
            env: Mapping[str, str] | None = None) -> str:
        """Run a command and return what it printed; fail with the likely cause."""
        words = [str(word) for word in command]
        with open(self.log, "ab") as log:
            log.write(os.fsencode(f"$ {shlex.join(words)}\n"))
            log.flush()
            offset = log.tell()
            # If this process dies, its locks are free, so nothing may go on writing to the tree.
            # timeout, with no time limit, passes the signal on to the whole process group.
            process = subprocess.Popen([*tied("TERM"), "timeout", "0", *words], cwd=cwd,
                                       env=ENVIRONMENT | dict(env or {}), stdin=subprocess.DEVNULL,
                                       stdout=log, stderr=log, start_new_session=True)
        try:
            status = self._wait(process, offset)
        except BaseException:
            # SIGTERM lets make delete the half-written files that would break a resume.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            raise

        lines = self._lines(offset)
        if status:
            cause = [line for line in lines if CAUSE.search(line)][:8] or lines[-8:]
            raise Error("\n".join([f"{self.name}: {Path(words[0]).name} failed:",
                                   *(f"    {line[:300]}" for line in cause),
                                   f"The whole log is {self.log}"]))
        return "\n".join(lines)
