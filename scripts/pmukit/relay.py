# SPDX-License-Identifier: GPL-2.0
"""Connects this process's standard streams to the command in a guest."""

import contextlib
import errno
import os
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import Error, link
from .hwctl import Hardware

PING_SECONDS = 2
# timeout(1) sends each signal twice: to its child, and to its process group.
ECHO_SECONDS = 0.1
# With --icount, the guest's clock waits for only the first piece of a reply that QEMU reads.
INPUT_BYTES = 4096 - link.HEADER.size


@dataclass(frozen=True)
class Job:
    """What a guest is to run, in the current folder."""

    # Without one, a shell
    command: list[str]
    terminal: bool
    # More folders to share, none of them inside another
    shares: list[Path]


class Refused(Error):
    """The guest is well, but cannot run the job."""


class _Signals:
    """Keeps the first signal for the command, so that it can finish its files.

    A later one ends this process, and so the guest.
    """

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        self.first: float | None = None
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
            signal.signal(number, self._handle)

    def _handle(self, number: int, _frame: object) -> None:
        if self.first is None:
            self.first = time.monotonic()
            os.write(self.writer, bytes([number]))
        elif time.monotonic() - self.first > ECHO_SECONDS:
            sys.exit(128 + number)


def _write(port: link.Port, kind: int, data: bytes) -> None:
    fd = 1 if kind == link.OUTPUT else 2
    while data:
        select.select([], [fd], [])
        try:
            data = data[os.write(fd, data):]
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):
                raise
            # The reader has gone. The command finds that out as it would on the host.
            port.send(link.CLOSE, bytes([kind]))
            return


class _Input:
    """Answers the guest's requests for standard input.

    With --icount, an idle guest's clock stands still from a request to its answer.
    """

    def __init__(self, port: link.Port) -> None:
        self.port = port
        self.wanted = self.unanswered = False
        self.asked = 0.0

    def take_request(self) -> None:
        for _ in self.port.receive():
            self.wanted = self.unanswered = True
            self.asked = time.monotonic()
        # A program that writes to a pipe gets a moment to go on, but a person who types does not.
        if os.isatty(0):
            self.give_up()

    def give_up(self) -> None:
        """Say that there is no input for now. It is sent when it comes."""
        if self.unanswered:
            self.port.send(link.PING)
            self.unanswered = False

    def send(self) -> None:
        try:
            data = os.read(0, INPUT_BYTES)
        except OSError:
            data = b""
        self.port.send(link.INPUT, data)
        self.wanted = self.unanswered = False


def _terminal_size() -> str:
    sizes = (os.get_terminal_size(fd) for fd in (0, 1, 2) if os.isatty(fd))
    return next((f"{size.lines} {size.columns}" for size in sizes if all(size)), "24 80")


def _words(job: Job) -> bytes:
    """Lay out a job as tools/guest/pmukit-init.c reads it."""
    words = [str(time.time_ns()), os.environ.get("TERM") or "vt100" if job.terminal else "",
             _terminal_size(), os.getcwd(), *map(str, job.shares), "", *(job.command or ["bash"])]
    return b"".join(os.fsencode(word) + b"\0" for word in words)


@contextlib.contextmanager
def _raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def _serve_hwctl(port: link.Port, hardware: Hardware) -> None:
    for _, data in port.receive():
        words = [os.fsdecode(word) for word in data.split(b"\0")[:-1]]
        try:
            port.send(link.OUTPUT, os.fsencode(hardware.command(words)))
        except Error as error:
            port.send(link.ERROR, os.fsencode(str(error)))


def relay(ports: link.Ports, hardware: Hardware, job: Job, patience: float) -> int:
    """Run a job and return its exit status.

    A guest that does not answer for `patience` seconds has hung.
    """
    port, source = ports.command, _Input(ports.input)
    size = _terminal_size()
    # These are caught from the moment that the command starts.
    signals: _Signals | None = None
    # Counted in time spent waiting, so that being suspended does no harm.
    silence = 0

    with contextlib.ExitStack() as stack:
        while silence < patience:
            watched: list[link.Port | int] = [*ports, *([0] if source.wanted else []),
                                              *([signals.reader] if signals else [])]
            ready = select.select(watched, [], [], PING_SECONDS)[0]
            if time.monotonic() - source.asked >= PING_SECONDS:
                source.give_up()
            if not ready:
                if signals and not silence:
                    port.send(link.PING)
                silence += PING_SECONDS
            if signals and signals.reader in ready:
                number = os.read(signals.reader, 1)
                # An interactive shell ignores all the others.
                interactive = job.terminal and not job.command
                port.send(link.SIGNAL, bytes([signal.SIGHUP]) if interactive else number)
            if ports.hwctl in ready:
                _serve_hwctl(ports.hwctl, hardware)
            if job.terminal and signals and size != (size := _terminal_size()):
                port.send(link.SIZE, size.encode())
            if 0 in ready:
                source.send()

            for kind, data in port.receive() if port in ready else ():
                silence = 0
                if kind == link.EXIT:
                    return data[0]
                if kind == link.REFUSAL:
                    raise Refused(os.fsdecode(data))
                if kind in (link.OUTPUT, link.ERROR):
                    _write(port, kind, data)
                elif kind == link.READY:
                    signals = _Signals()
                    port.send(link.WORDS, _words(job))
                    if job.terminal and os.isatty(0):
                        stack.enter_context(_raw_terminal())
            if ports.input in ready:
                silence = 0
                source.take_request()
    raise Error(f"the guest hung: it has not answered for {patience} seconds")
