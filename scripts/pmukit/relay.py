# SPDX-License-Identifier: GPL-2.0
"""Connects this process's standard streams to the command in a guest."""

import contextlib
import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator

from . import Error, link
from .hwctl import Hardware

PING_SECONDS = 2


def _write(fd: int, data: bytes) -> None:
    while data:
        select.select([], [fd], [])
        try:
            data = data[os.write(fd, data):]
        except BrokenPipeError:
            sys.exit(128 + signal.SIGPIPE)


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
    # Counted in time spent waiting, so that being suspended does no harm.
    silence = 0

    with contextlib.ExitStack() as stack:
        while silence < patience:
            watched: list[link.Port | int] = [port, hwctl, *([0] if wants_input else [])]
            ready = select.select(watched, [], [], PING_SECONDS)[0]
            if not ready:
                if started and not silence:
                    port.send(link.PING)
                silence += PING_SECONDS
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
                    _write(1 if kind == link.OUTPUT else 2, data)
                elif kind == link.READY and started:
                    wants_input = True
                elif kind == link.READY:
                    started = True
                    port.send(link.WORDS, b"".join(os.fsencode(word) + b"\0" for word in job))
                    if terminal:
                        stack.enter_context(_raw_terminal())
    raise Error(f"the guest hung: it has not answered for {patience} seconds")
