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

from . import Error, link
from .hwctl import Hardware

PING_SECONDS = 2
# timeout(1) sends each signal twice: to its child, and to its process group.
ECHO_SECONDS = 0.1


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


def _read_input() -> bytes:
    try:
        return os.read(0, 1 << 15)
    except OSError:
        return b""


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


def relay(port: link.Port, hwctl: link.Port, hardware: Hardware, command: list[str],
          patience: int) -> int:
    """Run a command, or a shell if there is none, and return its exit status.

    A guest that does not answer for `patience` seconds has hung.
    """
    terminal = not command and os.isatty(0)
    job = [os.getcwd(), os.environ.get("TERM") or "vt100" if terminal else "",
           *(command or ["bash"])]
    started = wants_input = False
    size = None
    signals: _Signals | None = None
    # Counted in time spent waiting, so that being suspended does no harm.
    silence = 0

    with contextlib.ExitStack() as stack:
        while silence < patience:
            watched: list[link.Port | int] = [port, hwctl, *([0] if wants_input else []),
                                              *([signals.reader] if signals else [])]
            ready = select.select(watched, [], [], PING_SECONDS)[0]
            if not ready:
                if started and not silence:
                    port.send(link.PING)
                silence += PING_SECONDS
            if signals and signals.reader in ready:
                number = os.read(signals.reader, 1)
                # An interactive shell ignores all the others.
                port.send(link.SIGNAL, bytes([signal.SIGHUP]) if terminal else number)
            if hwctl in ready:
                _serve_hwctl(hwctl, hardware)
            if terminal and started and size != os.get_terminal_size(0):
                size = os.get_terminal_size(0)
                port.send(link.SIZE, f"{size.lines} {size.columns}".encode())
            if 0 in ready:
                port.send(link.INPUT, _read_input())
                wants_input = False

            for kind, data in port.receive() if port in ready else ():
                silence = 0
                if kind == link.EXIT:
                    return data[0]
                if kind in (link.OUTPUT, link.ERROR):
                    _write(port, kind, data)
                elif kind == link.READY and started:
                    wants_input = True
                elif kind == link.READY:
                    started, signals = True, _Signals()
                    port.send(link.WORDS, b"".join(os.fsencode(word) + b"\0" for word in job))
                    if terminal:
                        stack.enter_context(_raw_terminal())
    raise Error(f"the guest hung: it has not answered for {patience} seconds")
