# SPDX-License-Identifier: GPL-2.0
"""Our ARMv7 driver beside the stock one: the differences are those that its page lists."""

import subprocess
import unittest

from pmukit import TOP

SYSFS = r"""
cd /sys/bus/event_source/devices
for file in $(find armv7_*/ -type f ! -name uevent | sort); do
    echo "$file: $(stat -c %a $file) $(cat $file 2>/dev/null)"
done
for pmu in armv7_*; do echo "$pmu: $(readlink -f $pmu) $(readlink -f $pmu/../driver)"; done
"""
HIDDEN = {
    "a7": ["memory_error", "inst_spec", "ttbr_write_retired"],
    "a15": ["ld_retired", "st_retired", "pc_write_retired", "br_immed_retired",
            "br_return_retired", "unaligned_ldst_retired"],
}
GROUPS = {"group of cycles", "group of instructions, leader disabled"}
# A task's event may have exclude_idle.
IDLE = {f"exclude {flags:#x}" for flags in range(64) if flags & 8}
# A core without mode filters refuses every other exclusion, under both drivers.
IDLE_ALONE = {"exclude 0x8"}


def facts(script, *options):
    output = subprocess.check_output([TOP / "scripts/vm", "armv7", *options, "--", "sh", "-ec",
                                      script], text=True)
    return dict(line.split(": ", 1) for line in output.splitlines())


def differences(script, *options):
    ours, peer = facts(script, *options), facts(script, "--peer", *options)
    assert len(peer) > 20
    return {key for key in ours | peer if ours.get(key) != peer.get(key)}


def files(core, hidden=()):
    return {f"armv7_cortex_{core}/{name}"
            for name in ("increment", "format/rdpmc", *(f"events/{name}" for name in hidden))}


class Peer(unittest.TestCase):
    maxDiff = None

    def compare(self, expected, *settings):
        options = [word for setting in settings for word in ("--set", setting)]
        self.assertEqual(differences(SYSFS + "armv7_describe", "--icount", *options), expected)

    def test_real_cores(self):
        for core, hidden in HIDDEN.items():
            self.compare(files(core, hidden) | GROUPS | IDLE, f"cpu=cortex-{core}")

    def test_other_cores_as_described_wrongly(self):
        for core in "a8", "a9":
            self.compare(files(core) | GROUPS | IDLE_ALONE, f"pmu.compatible={core}")
        for core in "a12", "a15", "a17":
            self.compare(files(core) | GROUPS | IDLE, f"pmu.compatible={core}")

    def test_a5_has_filters_if_it_says_so(self):
        excludes = {f"exclude {flags:#x}" for flags in range(1, 64)} - IDLE
        self.compare(files("a5") | GROUPS | IDLE_ALONE, "pmu.compatible=a5", "pmu.version=1")
        # Both count the same events, but ours asks for Hyp mode as on the other PMUv2 cores.
        ours = facts("armv7_describe", "--icount", "--set", "pmu.compatible=a5")
        a7 = facts("armv7_describe", "--icount", "--peer")
        self.assertEqual({key: ours[key] for key in excludes}, {key: a7[key] for key in excludes})

    def test_no_interrupt(self):
        self.compare(files("a7", HIDDEN["a7"]) | GROUPS | IDLE | {"sampling 0", "precise 0"},
                     "pmu.irq=none")

    def test_two_clusters(self):
        self.assertEqual(differences(SYSFS, "--cpus", "4", "--set", "clusters=2"),
                         files("a7", HIDDEN["a7"]) | files("a15", HIDDEN["a15"]))

    def test_model_shows_the_stock_drivers_faults(self):
        script = ("cp /usr/bin/sleep /tmp; /tmp/sleep 0; "
                  "perf stat -a -A -x': ' -e cycles -- /tmp/sleep 20 2>&1")
        # With a shared interrupt CPU 1 refuses the event, and perf then gives up on both.
        for wiring, right in ("ok", 2), ("none", 0), ("dead", 0), ("shared", 0):
            lines = facts(script, "--peer", "--icount", "--cpus", "2", "--set", f"pmu.irq={wiring}")
            counts = [value.split(": ") for value in lines.values()]
            good = [row for row in counts if row[0].isdigit() and int(row[0]) > 19.9e9]
            self.assertEqual(len(good), right, (wiring, lines))
