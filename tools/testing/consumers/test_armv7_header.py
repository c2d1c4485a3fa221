# SPDX-License-Identifier: GPL-2.0
"""armv7_counter.h compiles as users' programs are compiled."""

import subprocess
import unittest

from pmukit import TOP, guest, machine

PROGRAM = """
#include "armv7_counter.h"

int count(struct perf_event_attr *attr, uint64_t *value)
{
    struct armv7_counter counter;

    armv7_counter_increment();
    return armv7_counter_open(&counter, attr, -1) || armv7_counter_read(&counter, value);
}
"""


class Header(unittest.TestCase):
    def test_compiles_without_a_warning(self):
        gcc = guest.toolchain(machine.load("armv7"))["CC"]
        # Debian's cross compiler for C++ is a large package, and clang is there already.
        clang = "clang --target=arm-linux-gnueabihf -Qunused-arguments " + gcc.partition(" ")[2]
        for compiler, flags in ((gcc, "-x c -std=c99 -pedantic"),
                                (gcc, "-x c -march=armv6+fp -marm"),
                                (clang, "-x c++ -std=c++11")):
            result = subprocess.run(
                f"{compiler} {flags} -O2 -Wall -Wextra -Werror -I. -c -o /dev/null -", shell=True,
                cwd=TOP / "tools/include", input=PROGRAM, text=True, capture_output=True)
            self.assertEqual((result.returncode, result.stderr), (0, ""), flags)
