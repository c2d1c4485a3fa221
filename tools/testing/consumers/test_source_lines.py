# SPDX-License-Identifier: GPL-2.0
"""brsnap's answer, looked up in the kernel's source."""

import re
import subprocess
import unittest

from pmukit import TOP, sources

CREATE = ("brsnap -e -k /kernel/vmlinux array_map_alloc_check -- "
          "bpftool map create /sys/fs/bpf/m name m type array value 4 {} 2>/dev/null; ")


class SourceLines(unittest.TestCase):
    def test_the_last_conditional_branch_is_the_check_that_failed(self):
        script = CREATE.format("key 4 entries 0") + CREATE.format("key 8 entries 1")
        output = subprocess.run([TOP / "scripts/vm", "arm64", "--", "sh", "-c", script],
                                stdout=subprocess.PIPE, text=True).stdout
        source = (sources.linux() / "tree/kernel/bpf/arraymap.c").read_text().splitlines()

        # gcc places a condition at its start, or at the operator that joins it on.
        places = re.findall(r"cond .* arraymap\.c:(\d+):(\d+) .*\n +ret ", output)
        checks = [source[int(line) - 1][int(column) - 1:] for line, column in places]
        self.assertEqual(len(checks), 2, output)
        self.assertRegex(checks[0], r"^\W*attr->max_entries == 0")
        self.assertRegex(checks[1], r"^\W*attr->key_size != 4")
