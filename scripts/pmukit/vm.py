# SPDX-License-Identifier: GPL-2.0
"""Starts a guest, and judges how its kernel fared."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import Error, guest, hwctl, kernel, link, qemu
from .machine import Machine
from .relay import relay
from .step import tied

TROUBLE = re.compile(r"^\[[ \d.]+\] (-+\[ cut here|WARNING:|BUG:|UBSAN:|Internal error|Oops|"
                     r"Unable to handle|Kernel panic|watchdog: BUG|INFO: task .* blocked|"
                     r"rcu: INFO: .* stall)", re.M)
KERNEL_ARGUMENTS = ["loglevel=7", "panic=-1", "oops=panic", "panic_on_warn=1",
                    "softlockup_panic=1", "hung_task_panic=1"]
# If this names a folder, guests boot the kernel "coverage" and leave their counts there.
COVERAGE = "PMUKIT_COVERAGE"


@dataclass(frozen=True)
class Guest:
    """What to start."""

    machine: Machine
    variant: str
    settings: dict[str, str]
    cpus: int
    icount: bool
    kernel_arguments: list[str]


@contextlib.contextmanager
def emulator(machine: Machine, arguments: Sequence[str], channels: Sequence[link.Channel],
             log: IO[bytes]) -> Iterator[None]:
    """Run QEMU for the length of a with statement. It cannot outlive this process."""
    program = qemu.build() / f"qemu-system-{machine.qemu_target}"
    with subprocess.Popen([*tied("KILL"), program, "-nodefaults", "-no-reboot",
                           "-no-user-config", "-display", "none", *arguments],
                          pass_fds=[channel.theirs.fileno() for channel in channels],
                          stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                          start_new_session=True) as process:
        try:
            for channel in channels:
                channel.theirs.close()
            yield
        finally:
            process.kill()
            for channel in channels:
                channel.socket.close()


def _share(tag: str, path: Path, writable: bool = False) -> list[str]:
    # A comma in an option's value is written twice.
    return ["-fsdev", f"local,id={tag},security_model=none,multidevs=remap,"
                      f"readonly={'off' if writable else 'on'},"
                      f"path={str(path).replace(',', ',,')}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag},all-as-root=on"]


def _arguments(spec: Guest) -> list[str]:
    machine = spec.machine
    kernel.check_boots(machine, spec.variant)
    qemu.build()
    linux = kernel.build(machine, spec.variant)
    programs = guest.programs(machine)

    append = [*KERNEL_ARGUMENTS, *machine.kernel_arguments(spec.settings)]
    arguments = machine.qemu_arguments(spec.settings)
    if spec.icount:
        arguments += ["-icount", "shift=0,sleep=off"]
        # A task that waits for the host can see minutes go by.
        append.append("sysctl.kernel.hung_task_timeout_secs=0")
    if spec.variant == "coverage" and os.environ.get(COVERAGE):
        counts = tempfile.mkdtemp(prefix=f"{machine.name}.", dir=os.environ[COVERAGE])
        arguments += _share("coverage", Path(counts), True)
        # Linux hands to process 1 what it does not know.
        append.append("PMUKIT_COVERAGE=1")
    return [*arguments, "-smp", str(spec.cpus), "-m", "1G", "-serial", "stdio",
            "-kernel", str(linux / "image"), "-initrd", str(programs / "initramfs"),
            "-append", " ".join([*append, *spec.kernel_arguments]),
            "-device", f"qom-alarm,id={hwctl.ALARM}",
            *_share("root", guest.root(machine) / "tree"), *_share("kernel", linux),
            *_share("programs", programs / "tree"), *_share("share", Path.cwd(), True)]


def run(spec: Guest, command: list[str], patience: int) -> int:
    """Run a command in a guest and return its status; raise Error if the kernel misbehaved."""
    arguments = _arguments(spec)
    monitor, ports = link.Monitor(), [link.Port("command"), link.Port("hwctl")]
    arguments += [*monitor.arguments(), "-device", "virtio-serial-pci,max_ports=3"]
    for number, port in enumerate(ports, 1):
        arguments += [*port.chardev(), "-device", f"virtserialport,chardev={port.name},nr={number}"]

    status, failure = 0, ""
    with tempfile.TemporaryFile() as console:
        with emulator(spec.machine, arguments, [monitor, *ports], console):
            try:
                status = relay(ports[0], ports[1],
                               hwctl.Hardware(spec.machine, spec.settings, monitor),
                               command, patience)
            except Error as error:
                failure = str(error)
        console.seek(0)
        log = os.fsdecode(console.read()).replace("\r", "")

    if TROUBLE.search(log):
        failure = "the guest's kernel reported a fault"
    if failure:
        raise Error(f"{failure}. The kernel log:\n{log}"
                    f"vm: {failure}; the kernel log is above")
    return status
