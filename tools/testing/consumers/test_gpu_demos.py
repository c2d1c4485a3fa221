# SPDX-License-Identifier: GPL-2.0
"""The GPU demonstrations end with the reports that they promise."""

import subprocess
import unittest

from pmukit import TOP


def demo(name):
    return subprocess.check_output([TOP / "scripts/demos" / name], text=True)


class Demos(unittest.TestCase):
    def test_gpu_ctxsw(self):
        self.assertRegex(demo("gpu_ctxsw"), r"(?m)(^ +\d+\.\d+% +\d+ +gpuload-\d\n){3}")

    def test_gpu_pc(self):
        self.assertRegex(demo("gpu_pc"), r"(?m)^ +\d+\.\d+% +\[\.\] matmul +algebra\.cl:\d+$")
