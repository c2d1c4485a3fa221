# SPDX-License-Identifier: GPL-2.0
"""brsnap's answer, looked up in the kernel's source."""

import re
import subprocess
import unittest

from pmukit import TOP, sources

# An interrupt before a snapshot rightly pushes the function out of the buffer, so
# each call is made several times. Any snapshot that has the branch must have it right.
SCRIPT = """
for sizes in 'key 4 entries 0' 'key 8 entries 1'; do
    brsnap -e -k /kernel/vmlinux array_map_alloc_check -- sh -c "for try in 1 2 3 4 5 6 7 8; do
        bpftool map create /sys/fs/bpf/m name m type array value 4 $sizes; done" 2>/dev/null
    echo END
done
"""


class SourceLines(unittest.TestCase):
    def test_the_last_conditional_branch_is_the_check_that_failed(self):
        output = subprocess.run([TOP / "scripts/vm", "arm64", "--icount", "--", "sh", "-c", SCRIPT],
                                stdout=subprocess.PIPE, text=True).stdout
        source = (sources.linux() / "tree/kernel/bpf/arraymap.c").read_text().splitlines()

        wanted = r"^\W*attr->max_entries == 0", r"^\W*attr->key_size != 4"
        for check, traces in zip(wanted, output.split("END\n")[:-1], strict=True):
            # gcc places a condition at its start, or at the operator that joins it on.
            places = set(re.findall(r"cond .* arraymap\.c:(\d+):(\d+) .*\n +ret ", traces))
            self.assertEqual(len(places), 1, traces)
            line, column = map(int, places.pop())
            self.assertRegex(source[line - 1][column - 1:], check)
