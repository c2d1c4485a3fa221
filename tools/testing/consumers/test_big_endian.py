# SPDX-License-Identifier: GPL-2.0
"""A big-endian POWER kernel links, and passes our KUnit suites. It has no programs to run."""

import re
import subprocess
import unittest

from pmukit import kernel, machine, qemu

POWER = machine.load("ppc64le")


class BigEndian(unittest.TestCase):
    def test_kunit(self):
        linux = kernel.build(POWER, "big-endian")
        log = subprocess.check_output(
            [qemu.build("ppc64") / "qemu-system-ppc64", "-nodefaults", "-no-reboot",
             "-display", "none",
             "-serial", "stdio", "-m", "1G", *POWER.qemu_arguments(POWER.settings([])),
             "-kernel", linux / "image", "-append",
             "console=hvc0 initcall_debug loglevel=8 kunit.enable=1 kunit_shutdown=poweroff"],
            stdin=subprocess.DEVNULL, text=True, errors="replace", timeout=300)
        self.assertIn("CONFIG_CPU_BIG_ENDIAN=y", (linux / "config").read_text())
        # It has understood the hypervisor's capabilities.
        self.assertRegex(log, r"initcall gpci_init\S* returned 0")
        self.assertRegex(log, r"\] ok \d+ hv_gpci_reply")
        self.assertEqual(re.findall("not ok.*", log), [])
