# SPDX-License-Identifier: GPL-2.0
"""nouveau links with our part in it, in a kernel in which DRM is a module too."""

import subprocess
import unittest

from pmukit import kernel, machine

ARM64 = machine.load("arm64")


def imports(module):
    path = kernel.build(ARM64, "gpu-hosts") / "modules" / module
    return subprocess.check_output([f"{ARM64.triplet}-nm", "-uj", path], text=True).split()


class Hosts(unittest.TestCase):
    def test_nouveau(self):
        calls = {name.removeprefix("gpu_fecs_") for name in imports("nouveau.ko")}
        self.assertLessEqual({"register", "unregister", "engine_up", "engine_down", "engine_hung",
                              "header", "add_context", "remove_context"}, calls)
