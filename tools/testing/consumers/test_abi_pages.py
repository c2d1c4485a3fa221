# SPDX-License-Identifier: GPL-2.0
"""Every file that a driver of ours shows in a guest is in Documentation/ABI, and none other."""

import re
import subprocess
import unittest

from pmukit import TOP, machine, sources

LIST = """
cd /sys/bus/event_source/devices
find $PWD/armv7_*/ $PWD/gpu_*/ $PWD/hv_gpci/ $PWD/*/caps/branches /sys/kernel/debug/gpu_* \
    /sys/kernel/tracing/events/gpu_ctxsw/*/format ! -type d ! -type l 2>/dev/null
test -d armv7_cortex_a7 && ls /proc/sys/kernel/perf_user_access
"""
PERF_CORE = re.compile("/(type|uevent|perf_event_mux_interval_ms|power/.*)$")


def patterns(pages):
    names = re.findall(r"^What:\s*(.*)", "".join(page.read_text() for page in pages), re.M)
    # Linux's page reaches the PMU by two paths, and gives a folder no final slash.
    names = [name.replace("/sys/devices/", "/sys/bus/event_source/devices/")
             for name in (re.sub("hv_gpci/format$", r"\g<0>/", name) for name in names)]
    return [re.sub("/$", "/[^/]+", re.sub("<.*?>", "[^/]+", name))
            .translate(str.maketrans("{,}", "(|)")) for name in names]


class Abi(unittest.TestCase):
    def test_pages_and_files_agree(self):
        files = [file for name in machine.usual() for file in subprocess.run(
            [TOP / "scripts/vm", name, "--", "sh", "-c", LIST], stdout=subprocess.PIPE,
            text=True).stdout.split() if not PERF_CORE.search(file)]
        ours = patterns((TOP / "Documentation/ABI/testing").iterdir())
        stock = patterns(sources.linux().glob("tree/Documentation/ABI/testing/*-hv_gpci"))

        self.assertEqual([file for file in files
                          if not any(re.fullmatch(name, file) for name in ours + stock)], [])
        self.assertEqual([name for name in ours
                          if not any(re.fullmatch(name, file) for file in files)], [])
