# SPDX-License-Identifier: GPL-2.0
"""Starts a guest, and judges how its kernel fared."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import Error, cache, guest, hwctl, kconfig, kernel, link, prebuilt, qemu, rootfs, say
from .machine import Machine
from .prebuilt import Prebuilt
from .relay import Job, Refused, relay
from .step import Step, tied, together

TROUBLE = re.compile(r"^\[[ \d.]+\] (-+\[ cut here|WARNING:|BUG:|UBSAN:|Internal error|Oops|"
                     r"Unable to handle|Kernel panic|watchdog: BUG|INFO: task .* blocked|"
                     r"rcu: INFO: .* stall).*", re.M)
KERNEL_ARGUMENTS = ["loglevel=7", "panic=-1", "oops=panic", "softlockup_panic=1",
                    "hung_task_panic=1"]
# If this names a folder, guests boot the kernel "coverage" and leave their counts there.
COVERAGE = "PMUKIT_COVERAGE"
# Without this, a device may see a request only after the CPU has gone idle and its clock has leapt.
SYNCHRONOUS = "ioeventfd=off"


@dataclass(frozen=True)
class Guest:
    """What to start."""

    machine: Machine
    # One of our variants, or the user's own
    kernel: kernel.Name | Prebuilt
    # What the user adds to a variant's configuration
    config: kconfig.Config
    packages: list[str]
    settings: dict[str, str]
    cpus: int
    # In MiB
    memory: int
    icount: bool
    gdb: bool
    kernel_arguments: list[str]
    qemu_arguments: list[str]


@contextlib.contextmanager
def emulator(machine: Machine, arguments: Sequence[str], channels: Sequence[link.Channel],
             log: IO[bytes]) -> Iterator[None]:
    """Run QEMU for the length of a with statement. It cannot outlive this process."""
    program = qemu.build(machine.qemu_target) / f"qemu-system-{machine.qemu_target}"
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


def symbols() -> Path:
    """Return the build-id cache that guests leave their symbols in."""
    path = cache.root() / "symbols"
    path.mkdir(parents=True, exist_ok=True)
    return path


def _value(path: Path) -> str:
    # A comma in an option's value is written twice.
    return str(path).replace(",", ",,")


def _share(tag: str, path: Path, writable: bool = False) -> list[str]:
    return ["-fsdev", f"local,id={tag},security_model=none,multidevs=remap,"
                      f"readonly={'off' if writable else 'on'},path={_value(path)}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag},all-as-root=on,{SYNCHRONOUS}"]


def _initramfs(machine: Machine, programs: Path, linux: Path) -> Path:
    if not (modules := kernel.early_modules(linux)):
        return programs / "initramfs"

    def make(_step: Step, out: Path) -> None:
        (out / "initramfs").write_bytes((programs / "initramfs").read_bytes() +
                                        guest.initramfs(modules))

    return cache.product(f"initramfs-{machine.name}", map(cache.identity, (programs, linux)),
                         ["initramfs"], make) / "initramfs"


def _build(spec: Guest) -> tuple[Path, list[str]]:
    """Build what is missing. Return the kernel's vmlinux, and QEMU's arguments for the parts."""
    machine, chosen = spec.machine, spec.kernel

    def build_kernel() -> Path:
        if isinstance(chosen, Prebuilt):
            return prebuilt.folder(machine, chosen, guest.programs(machine))
        additions = *chosen.additions, *machine.kernel_additions(spec.settings)
        return kernel.build(machine, str(chosen._replace(additions=additions)), spec.config)

    root, programs, linux, _ = together(lambda: rootfs.extended(machine, spec.packages),
                                        lambda: guest.programs(machine), build_kernel,
                                        lambda: qemu.build(machine.qemu_target))
    arguments = [*_share("root", root / "tree"), *_share("kernel", linux),
                 *_share("programs", programs / "tree"), *_share("symbols", symbols(), True)]
    if not isinstance(chosen, Prebuilt):
        return linux / "vmlinux", [*arguments, "-kernel", str(linux / "image"),
                                   "-initrd", str(_initramfs(machine, programs, linux))]
    arguments += ["-kernel", str(chosen.image), "-initrd", str(linux / "initramfs")]
    if not chosen.build:
        return Path("VMLINUX"), arguments
    return chosen.build / "vmlinux", [*arguments, *_share("build", chosen.build)]


def _arguments(spec: Guest, job: Job) -> list[str]:
    machine = spec.machine
    append = [*KERNEL_ARGUMENTS, *machine.kernel_arguments(spec.settings)]
    if not machine.stock_warnings(spec.settings):
        append.append("panic_on_warn=1")
    arguments = machine.qemu_arguments(spec.settings)
    if spec.icount:
        arguments += ["-icount", "shift=0,sleep=off"]
    if spec.gdb:
        # The addresses have to be those in vmlinux.
        append.append("nokaslr")
    if spec.kernel == kernel.Name("coverage") and os.environ.get(COVERAGE):
        counts = tempfile.mkdtemp(prefix=f"{machine.name}.", dir=os.environ[COVERAGE])
        arguments += _share("coverage", Path(counts), True)
        # Linux hands to process 1 what it does not know.
        append.append("PMUKIT_COVERAGE=1")
    for number, path in enumerate([Path.cwd(), *job.shares]):
        arguments += _share(f"share{number}", path.resolve(), True)
    return [*arguments, "-smp", str(spec.cpus), "-m", f"{spec.memory}M", "-serial", "stdio",
            "-append", " ".join([*append, *spec.kernel_arguments]),
            "-device", f"qom-alarm,id={hwctl.ALARM}"]


def _port_arguments(ports: link.Ports) -> list[str]:
    arguments = ["-device", f"virtio-serial-pci,max_ports={len(ports) + 1},{SYNCHRONOUS}"]
    for number, port in enumerate(ports, 1):
        arguments += [*port.chardev(), "-device", f"virtserialport,chardev={port.name},nr={number},"
                      f"replies={'off' if port is ports.command else 'on'}"]
    return arguments


@contextlib.contextmanager
def _debugger(vmlinux: Path) -> Iterator[list[str]]:
    """Lend the arguments that make QEMU wait for gdb."""
    # Unlike a TCP port, a socket in a private folder lets no other user into the guest.
    with tempfile.TemporaryDirectory(prefix="pmukit-") as folder:
        socket = Path(folder, "gdb")
        line = shlex.join(["gdb-multiarch", str(vmlinux), "-ex", f"target remote {socket}"])
        say(f"vm: the guest waits for a debugger. Attach one with this line, and type "
            f"\"continue\":\n{line}")
        yield ["-S", "-chardev", f"socket,id=gdb,server=on,wait=off,path={_value(socket)}",
               "-gdb", "chardev:gdb"]


def _reports_fault(spec: Guest, log: str) -> bool:
    known = spec.machine.stock_warnings(spec.settings)
    lines = [match[0] for match in TROUBLE.finditer(log)]
    stock = sum(any(re.search(pattern, line) for pattern in known) for line in lines)
    # Each warning also has a line that says "cut here".
    return len(lines) > 2 * stock


def _explain(spec: Guest, failure: str, log: str) -> str:
    if "Linux version" not in log and log.startswith("qemu-system"):
        return f"QEMU did not start:\n{log.rstrip()}"
    message = f"{failure}. The kernel log:\n{log}vm: {failure}; the kernel log is above"
    if isinstance(spec.kernel, Prebuilt) and not spec.kernel.build:
        message += (". An image without its build folder needs all of these built in: " +
                    " ".join(kconfig.GUEST_NEEDS))
    return message


def run(spec: Guest, job: Job, patience: float) -> int:
    """Run a job in a guest and return its status; raise Error if the kernel misbehaved."""
    vmlinux, parts = _build(spec)
    monitor, ports = link.Monitor(), link.Ports(*map(link.Port, link.Ports._fields))
    arguments = [*_arguments(spec, job), *parts, *monitor.arguments(), *_port_arguments(ports)]

    status, failure = 0, ""
    with tempfile.TemporaryFile() as console:
        with contextlib.ExitStack() as stack:
            if spec.gdb:
                arguments += stack.enter_context(_debugger(vmlinux))
            stack.enter_context(emulator(spec.machine, [*arguments, *spec.qemu_arguments],
                                         [monitor, *ports], console))
            try:
                status = relay(ports, hwctl.Hardware(spec.machine, spec.settings, monitor), job,
                               patience)
            except Refused:
                raise
            except Error as error:
                failure = str(error)
        console.seek(0)
        log = os.fsdecode(console.read()).replace("\r", "")

    if _reports_fault(spec, log):
        failure = "the guest's kernel reported a fault"
    if failure:
        raise Error(_explain(spec, failure, log))
    return status
