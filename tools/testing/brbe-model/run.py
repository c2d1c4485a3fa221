#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run brbe-model on the bare machine: run.py plain|delay|migration."""

import contextlib
import sys
import tempfile
import time

from pmukit import guest, link, machine, run_main, vm

ARM64 = machine.load("arm64")


@contextlib.contextmanager
def board(cpu, *extra):
    uart, monitor = link.Channel("uart"), link.Monitor()
    uart.socket.settimeout(60)
    arguments = ["-machine", "virt,virtualization=on", "-cpu", f"max,brbe-records=64{cpu}",
                 "-icount", "shift=0", "-serial", "chardev:uart", *uart.chardev(),
                 "-kernel", str(guest.programs(ARM64) / "tree/bin/brbe-model"),
                 *monitor.arguments(), *extra]
    with vm.emulator(ARM64, arguments, [uart, monitor], sys.stderr.buffer):
        yield uart.socket, monitor


def talk(uart, letter, last):
    uart.sendall(letter)
    for line in uart.makefile():
        print(line, end="")
        if line.startswith(last):
            break


def wait_for(monitor, query, status):
    while (now := monitor.call(query).get("status")) != status:
        assert now != "failed", monitor.call(query)
        time.sleep(0.05)


def migration():
    with tempfile.NamedTemporaryFile() as state:
        with board("") as (uart, monitor):
            talk(uart, b"m", "# ready")
            monitor.call("stop")
            monitor.call("migrate", uri=f"file:{state.name}")
            wait_for(monitor, "query-migrate", "completed")
        with board("", "-incoming", f"file:{state.name}") as (uart, monitor):
            wait_for(monitor, "query-status", "paused")
            monitor.call("cont")
            talk(uart, b"c", "1..")


def main():
    mode = sys.argv[1]
    if mode == "migration":
        migration()
        return 0
    with board(",brbe-isb=on,brbe-delay=on" if mode == "delay" else "") as (uart, _):
        talk(uart, mode[0].encode(), "1..")
    return 0


run_main(main)
