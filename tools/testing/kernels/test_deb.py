# SPDX-License-Identifier: GPL-2.0
"""make deb, as the owner of a machine meets it."""

import gzip
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, deb, host, kernel, machine, tap, version
from pmukit.step import ENVIRONMENT


class Deb(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b ")))

    def deb(self, **variables):
        return subprocess.run([TOP / "scripts/deb", self.folder], env=ENVIRONMENT | variables,
                              capture_output=True, text=True)

    def test_quick_bad_input_is_refused_before_any_build(self):
        config = self.folder / "config"
        config.write_text("CONFIG_ARM=y\n")
        for variables, reason in (({"MACHINE": "vax"}, "vax.*arm64"),
                                  ({"MACHINE": "arm64", "LINUX": "5.10"}, "no patches for"),
                                  ({"MACHINE": "arm64", "CONFIG": "none"}, "No such file"),
                                  ({"MACHINE": "arm64", "CONFIG": config}, "lacks CONFIG_ARM64=y")):
            result = self.deb(**variables)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr.splitlines()[-1], f"^deb: .*{reason}")

    def test_full_arm64_packages_boot_and_work(self):
        # The owner's configuration has none of our symbols, and names a key that is not here.
        ours = "|".join(re.findall(r"^config (\w+)", (TOP / "Kconfig").read_text(), re.M))
        config = (kernel.build(machine.load("arm64"), "ours") / "config").read_text()
        config = re.sub(rf".*CONFIG_({ours})\b.*\n", "", config)
        config += 'CONFIG_MODULE_SIG=y\nCONFIG_MODULE_SIG_KEY="/absent.pem"\n'
        (self.folder / "config.gz").write_bytes(gzip.compress(config.encode()))
        result = self.deb(MACHINE="arm64", CONFIG=self.folder / "config.gz")
        self.assertEqual(result.returncode, 0, result.stderr)

        image, = self.folder.glob("linux-image-*-pmukit_*_arm64.deb")
        tools = self.folder / f"pmukit-tools_{version()}_arm64.deb"
        self.assertLessEqual({str(image), str(tools)}, set(result.stdout.splitlines()))
        for package in image, tools:
            subprocess.run(["dpkg-deb", "-x", package, self.folder / "root"], check=True)
        self.assertRegex(subprocess.check_output(["dpkg-deb", "-f", tools, "Depends"], text=True),
                         r"^libc6 \(>= 2\.\d+\), libbpf1, libdw1")

        output = subprocess.check_output(
            [TOP / "scripts/vm", "arm64", "--icount", "--kernel",
             next(self.folder.glob("root/boot/vmlinuz-*")), "--", "sh", "-ec",
             "uname -r; root/usr/bin/brsnap --version; "
             "zcat /proc/config.gz | grep -c -e ^CONFIG_GPU_CTXSW_PMU=y -e ^CONFIG_GPU_PC_PMU=y; "
             "run_tests.sh brbe_abi brbe_snapshot"], cwd=self.folder, text=True)
        self.assertRegex(output, rf"^6\.12\.\d+-pmukit\nbrsnap \(pmukit\) {version()}\n2\n")
        self.assertTrue(tap.count(output, 0).good, output)

    def test_full_tools_for_this_machine_need_only_what_it_has(self):
        this = next(target for target in map(machine.load, machine.names())
                    if target.debian_arch == host.arch())
        package = deb.tools_package(this, self.folder)
        plan = subprocess.check_output(["apt-get", "--simulate", "install", package], text=True)
        self.assertEqual(re.findall(r"^Inst (\S+)", plan, re.M), ["pmukit-tools"])
