# SPDX-License-Identifier: GPL-2.0
"""The host's ends of the sockets to QEMU: QMP, and the ports of tools/guest/link.h."""

import json
import socket
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import Error

READY, WORDS, INPUT, SIZE, SIGNAL, CLOSE, OUTPUT, ERROR, EXIT, PING, REFUSAL = b"RWISKCOEXPF"
HEADER = struct.Struct("<II")


class Closed(Error):
    """QEMU has gone."""


class Channel:
    """A socket whose other end becomes a character device in QEMU."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.socket, self.theirs = socket.socketpair()
        self.pending = b""

    def chardev(self) -> list[str]:
        """Return the QEMU arguments that take over the other end."""
        return ["-chardev", f"socket,id={self.name},fd={self.theirs.fileno()}"]

    def fileno(self) -> int:
        """Let select() wait on this."""
        return self.socket.fileno()

    def _fill(self) -> None:
        try:
            data = self.socket.recv(1 << 16)
        except ConnectionError:
            data = b""
        if not data:
            raise Closed("the guest stopped before its command had ended")
        self.pending += data

    def _write(self, data: bytes) -> None:
        try:
            self.socket.sendall(data)
        except ConnectionError as error:
            raise Closed("the guest stopped before its command had ended") from error


class Port(Channel):
    """A virtio serial port."""

    def send(self, kind: int, data: bytes = b"") -> None:
        """Send one message."""
        self._write(HEADER.pack(kind, len(data)) + data)

    def receive(self) -> Iterator[tuple[int, bytes]]:
        """Read once, and yield the messages that are then complete."""
        self._fill()
        while len(self.pending) >= HEADER.size:
            kind, size = HEADER.unpack_from(self.pending)
            end = HEADER.size + size
            if len(self.pending) < end:
                return
            data, self.pending = self.pending[HEADER.size:end], self.pending[end:]
            yield kind, data


class Ports(NamedTuple):
    """A guest's ports, in the order of their numbers."""

    command: Port
    hwctl: Port
    input: Port


class Monitor(Channel):
    """QEMU's machine protocol."""

    def __init__(self) -> None:
        super().__init__("qmp")
        self.greeted = False

    def arguments(self) -> list[str]:
        """Return the QEMU arguments that attach this."""
        return [*self.chardev(), "-mon", "chardev=qmp,mode=control"]

    def _reply(self, *keys: str) -> dict[str, Any]:
        while True:
            while b"\n" not in self.pending:
                self._fill()
            line, _, self.pending = self.pending.partition(b"\n")
            message: dict[str, Any] = json.loads(line)
            if any(key in message for key in keys):
                return message

    def call(self, command: str, **arguments: object) -> Any:
        """Run a command and return its result."""
        if not self.greeted:
            self.greeted = True
            self._reply("QMP")
            self.call("qmp_capabilities")
        self._write(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        reply = self._reply("return", "error")
        if "error" in reply:
            raise Error(reply["error"]["desc"])
        return reply["return"]
