# SPDX-License-Identifier: GPL-2.0
"""Builds QEMU, kernels and guest programs, and runs them."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

TOP = Path(__file__).resolve().parents[2]
# All that the project consists of
PARTS = (".ci", ".gitignore", "COPYING", "Documentation", "Kconfig", "Makefile", "README.md",
         "drivers", "include", "kunit", "scripts", "tools")
# Whoever holds this may write to standard error, or ask the user a question.
CONSOLE = threading.RLock()


class Error(Exception):
    """A failure that its message explains, so it needs no traceback."""


def say(text: str) -> None:
    """Report progress without touching the command's standard output."""
    with CONSOLE:
        # On a terminal, this replaces the line that shows the running builds.
        print(("\r\033[K" if sys.stderr.isatty() else "") + text, file=sys.stderr, flush=True)


def version() -> str:
    """Return pmukit's version, which the C tools' header holds."""
    return str(re.findall(r'"(.+)"', (TOP / "tools/common/version.h").read_text())[0])


def run_main(main: Callable[[], int], failure: int = 1) -> NoReturn:
    """Run a command's main(), unwinding through its clean-ups on a signal."""
    def leave(number: int, _frame: object) -> None:
        sys.exit(128 + number)

    if sys.argv[1:] == ["--version"]:
        print(f"{Path(sys.argv[0]).name} (pmukit) {version()}")
        sys.exit(0)

    # The commands that this one starts may work in other folders.
    for name in "KERNEL_SRC", "QEMU_SRC", "PMUKIT_CACHE":
        if os.environ.get(name):
            os.environ[name] = os.path.abspath(os.environ[name])

    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, leave)
    try:
        sys.exit(main())
    except (Error, OSError) as error:
        say(f"{Path(sys.argv[0]).name}: {error}")
        sys.exit(failure)
