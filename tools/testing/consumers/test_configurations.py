# SPDX-License-Identifier: GPL-2.0
"""Each driver works without the others, and with all of them off the kernel is the stock one.

The kernels of armv7 and ppc64le have only one driver anyway.
"""

import re
import subprocess
import unittest

from pmukit import TOP, cache, kernel, machine, tap
from pmukit.step import Step

PMUS = r"""
cd /sys/bus/event_source/devices
for file in $(find */ -type f ! -name uevent ! -path '*/power/*' | sort); do
    echo "$file: $(stat -c %a $file) $(cat $file 2>&1 | tr '\n' ' ')"
done
ls /sys/bus/platform/drivers /proc/sys/kernel/perf*
"""


def run(name, variant, script):
    return subprocess.check_output([TOP / "scripts/vm", name, "--icount", "--kernel", variant, "--",
                                    "sh", "-ec", script], text=True)


class Configurations(unittest.TestCase):
    maxDiff = None

    def check_arm64(self, variant, wanted, tests):
        output = run("arm64", variant, f"{PMUS} echo END; run_tests.sh {tests}")
        files, _, results = output.partition("END\n")
        self.assertEqual([name for name in ("caps/branches", "gpu_ctxsw_0", "gpu_pc_0")
                          if name in files], wanted)
        self.assertTrue(tap.count(results, 0).good, results)

    def test_brbe_alone(self):
        self.check_arm64("only-brbe", ["caps/branches"], "brbe_abi")

    def test_gpu_ctxsw_alone(self):
        self.check_arm64("only-gpu_ctxsw", ["gpu_ctxsw_0"], "ctxsw_abi")

    def test_gpu_pc_alone(self):
        self.check_arm64("only-gpu_pc", ["gpu_pc_0"], "pc_abi")

    # Its peer is a later Linux, so this goes by what stock 6.12 does on any CPU.
    def test_arm64_off(self):
        self.check_arm64("off", [], "brbe_absent 'brbe_tools.sh absent'")
        self.assertEqual(run("arm64", "off", "hwctl brbe.accesses"), "0\n")

    def test_armv7_without_user_access(self):
        output = run("armv7", "only-kernel-access",
                     f"{PMUS} echo END; run_tests.sh armv7_abi armv7_header")
        files, _, results = output.partition("END\n")
        self.assertIn("increment", files)
        self.assertNotRegex(files, "rdpmc|perf_user_access")
        self.assertTrue(tap.count(results, 0).good, results)

    def test_olddefconfig_turns_nothing_on(self):
        ours = "|".join(re.findall(r"^config (\w+)", (TOP / "Kconfig").read_text(), re.M))
        for name in machine.usual():
            with (Step("olddefconfig", cache.work("logs") / "olddefconfig.log") as step,
                  kernel.configured(step, machine.load(name), "off") as tree):
                config = tree.objects / ".config"
                config.write_text(re.sub(rf".*CONFIG_({ours})\b.*\n", "", config.read_text()))
                tree.make("olddefconfig")
                self.assertEqual(re.findall(f"CONFIG_({ours})=", config.read_text()), [], name)

    def test_armv7_off(self):
        script = PMUS + "armv7_describe"
        self.assertEqual(run("armv7", "off", script), run("armv7", "peer", script))

    def test_ppc64le_off(self):
        self.assertEqual(run("ppc64le", "off", PMUS), run("ppc64le", "peer", PMUS))
