# SPDX-License-Identifier: GPL-2.0
"""Our global symbols are not those of any board or driver that a distribution may turn on."""

import re
import subprocess
import unittest

from pmukit import TOP, sources

# A function or variable that is not static, in C or in assembly
DEFINITIONS = (r"^(?!static|extern|typedef)\w[\w \t*]*[ *](\w+)(?:\([^;{]*\)\n\{|(?:\[.*\])? =|;)",
               r"^DEFINE_\w+\((?:[^,()]*, )?(\w+)\)",
               r"^(?:ENTRY|SYM_\w*START\w*)\((\w+)\)")
# These and ours are never built together.
REPLACED = ("drivers/perf/arm_brbe.c", "arch/powerpc/perf/hv-gpci.c")


def defined_in(path):
    text = path.read_text(errors="replace")
    return {name for pattern in DEFINITIONS for name in re.findall(pattern, text, re.M)}


class Symbols(unittest.TestCase):
    def test_none_is_defined_in_linux_too(self):
        ours = set().union(*(defined_in(file) for file in TOP.glob("drivers/**/*.[cS]")))
        # Linux has a weak definition of this, and ours gives way to that of arm_pmuv3.c.
        ours.remove("arch_perf_update_userpage")
        self.assertLessEqual({"gpu_fecs_unregister", "v7_cpu_sync"}, ours)
        for version in sources.LONGTERM, sources.MAINLINE:
            tree = sources.linux(version) / "tree"
            files = subprocess.run(
                ["grep", "-rlwFf-", "--include=*.[cS]", "--exclude-dir=tools", "."], cwd=tree,
                input="\n".join(ours), text=True, stdout=subprocess.PIPE).stdout.split()
            self.assertEqual({(file, name) for file in files if not file.endswith(REPLACED)
                              for name in defined_in(tree / file) & ours}, set())
