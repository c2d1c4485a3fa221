# SPDX-License-Identifier: GPL-2.0
"""pmukit-report, in guests that cannot tell that they are emulated."""

import subprocess
import unittest

from pmukit import TOP

SCRIPT = """
cd /tmp
rmdir /dev/pmukit
echo 1 >/proc/sys/kernel/perf_event_paranoid
settings() { cat /proc/sys/kernel/perf_*; }
before=$(settings)
pmukit-report 'a report' || echo FAILED
cat 'a report'
[ "$(settings)" = "$before" ] || echo FAILED to restore the sysctls
pmukit-report 'a report' 2>/dev/null && echo FAILED to keep the earlier report
exit 0
"""
# With --icount, a guest that waits for the host's files skips ahead to its next timer.
NO_TIMEOUT = 'timeout() { "${@:2}"; }; export -f timeout'


class Report(unittest.TestCase):
    def check(self, name, *wanted, icount=False):
        output = subprocess.check_output(
            [TOP / "scripts/vm", name, *["--icount"] * icount,
             "--append", "sysctl.kernel.perf_cpu_time_max_percent=100",
             "--", "bash", "-c", NO_TIMEOUT * icount + SCRIPT], text=True)
        self.assertNotRegex(output, "FAIL|not ok")
        for text in "==== kernel log", *wanted:
            self.assertRegex(output, text)

    def test_arm64(self):
        # Silicon counts instructions; QEMU does only with --icount.
        self.check("arm64", "ok   brbe_isolation", "caps/branches:64", "# SKIP",
                   r"ok \d gpu_ctxsw_ring_makes_sense", r"ok \d gpu_pc_probes_are_made",
                   icount=True)

    def test_armv7(self):
        self.check("armv7", "ok   armv7_abi", r"ok \d armv7_samples_on_every_cpu", "by interrupt")

    def test_ppc64le(self):
        self.check("ppc64le", "ok   gpci_abi", r"ok \d hv_gpci_events_count", "version:0x8")

    def test_counts_that_are_all_zero_fail(self):
        script = """perf() { echo "0  $5"; }; export -f perf; survey.sh"""
        result = subprocess.run([TOP / "scripts/vm", "armv7", "--", "bash", "-c", script],
                                stdout=subprocess.PIPE, text=True)
        self.assertRegex(result.stdout, r"not ok \d armv7_events_count")
