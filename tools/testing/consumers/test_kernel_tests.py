# SPDX-License-Identifier: GPL-2.0
"""The kernel's own tests of branch stacks, built from its tree and not modified."""

import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from pmukit import TOP, cache, guest, kernel, machine, sources
from pmukit.step import JOBS

ARM64 = machine.load("arm64")
RECIPE = Path(__file__).resolve()
# An ordinary user's PATH lacks the folder.
BPFTOOL = "/usr/sbin/bpftool"


def in_guest(folder, script, *options):
    return subprocess.run([TOP / "scripts/vm", "arm64", *options, "--", "sh", "-ec", script],
                          cwd=folder, stdout=subprocess.PIPE, text=True)


def perf_with_symbols(version):
    """Debian's perf is stripped, and the test looks for its own workload's symbols."""
    linux = sources.linux(version)
    without = ("NO_LIBTRACEEVENT NO_LIBPYTHON NO_LIBPERL NO_JEVENTS NO_LIBBPF NO_LIBDW NO_DWARF "
               "NO_LIBUNWIND NO_JVMTI NO_AUXTRACE NO_SHELLCHECK NO_RUST NO_LIBLLVM").split()

    def make(step, out):
        variables = guest.toolchain(ARM64)
        objects = cache.work(f"perf-arm64/{linux.name}")
        step.run("make", f"-j{JOBS}", "-C", linux / "tree/tools/perf", "-f", "Makefile.perf",
                 f"O={objects}", "WERROR=0", "EXTRA_CFLAGS=-O1", "PKG_CONFIG=false",
                 *(f"{name}={variables[name]}" for name in ("ARCH", "CROSS_COMPILE", "CC")),
                 *(f"{name}=1" for name in without), f"{objects}/perf")
        shutil.copy(objects / "perf", out)
        shutil.copytree(linux / "tree/tools/perf/tests/shell", out / "shell")

    return cache.product("perf-arm64", [cache.identity(linux), *without], ["perf"], make)


def certificate(step, tests, out):
    """Later versions of test_progs want this at their start."""
    if (tests / "verify_sig_setup.sh").exists() and "genkey" in (tests / "Makefile").read_text():
        step.run("bash", tests / "verify_sig_setup.sh", "genkey", out)
        data = (out / "signing_key.der").read_bytes()
        (out / "verification_cert.h").write_text(
            f"unsigned char test_progs_verification_cert[] = {{ {str(list(data))[1:-1]} }};\n"
            f"unsigned int test_progs_verification_cert_len = {len(data)};\n")


def bpf_selftest(version):
    """Build test_progs with one test in it: all of them would take an hour."""
    linux = kernel.build(ARM64, f"ours@{version}")
    tools = sources.linux(version) / "tree/tools"
    tests = tools / "testing/selftests/bpf"
    helpers = ("test_progs.c btf_helpers.c cap_helpers.c cgroup_helpers.c json_writer.c "
               "network_helpers.c testing_helpers.c trace_helpers.c unpriv_helpers.c "
               "prog_tests/get_branch_snapshot.c").split()

    def make(step, out):
        with kernel.configured(step, ARM64, f"ours@{version}") as tree:
            module = next(shutil.copytree(tests, out / "module").glob("*/bpf_testmod.c")).parent
            tree.make("modules")
            # A module's BTF builds on the kernel's, which differs from one link to the next.
            shutil.copy(linux / "vmlinux", tree.objects)
            try:
                tree.make(f"M={module}", "modules")
            finally:
                (tree.objects / "vmlinux").unlink()
            shutil.copy(module / "bpf_testmod.ko", out)
            shutil.rmtree(out / "module")

        variables = guest.toolchain(ARM64)
        step.run("make", f"-j{JOBS}", "-C", tools / "lib/bpf", f"OUTPUT={out}/", f"DESTDIR={out}",
                 "prefix=", "EXTRA_CFLAGS=-O0 -Wno-error", f"{out}/libbpf.a", "install_headers",
                 *(f"{name}={variables[name]}" for name in ("ARCH", "CROSS_COMPILE", "CC")))
        certificate(step, tests, out)
        (out / "vmlinux.h").write_text(
            step.run(BPFTOOL, "btf", "dump", "file", linux / "vmlinux", "format", "c"))
        step.run("clang", "-target", "bpf", "-O2", "-g", "-D__TARGET_ARCH_arm64", f"-I{out}",
                 f"-I{out}/include", "-fms-extensions", "-c",
                 tests / "progs/get_branch_snapshot.c", "-o", out / "get_branch_snapshot.o")
        (out / "get_branch_snapshot.skel.h").write_text(
            step.run(BPFTOOL, "gen", "skeleton", out / "get_branch_snapshot.o"))
        (out / "prog_tests").mkdir()
        (out / "prog_tests/tests.h").write_text("DEFINE_TEST(get_branch_snapshot)\n")
        step.run(*shlex.split(variables["CC"]), "-D_GNU_SOURCE", "-rdynamic", f"-I{out}",
                 f"-I{out}/include", f"-I{tests}", f"-I{tools}/lib", f"-I{tools}/include",
                 f"-I{tools}/include/uapi", f"-I{tools}/arch/arm64/include",
                 *(tests / name for name in helpers), "-o", out / "test_progs", out / "libbpf.a",
                 "-lelf", "-lz")

    return cache.product("bpf-selftest-arm64", [cache.identity(linux), RECIPE],
                         ["test_progs", "bpf_testmod.ko"], make)


class Longterm(unittest.TestCase):
    VERSION = sources.LONGTERM
    BRSTACK_CHECKS = 11

    def test_brstack(self):
        result = in_guest(perf_with_symbols(self.VERSION), "cp -r perf shell /tmp; cd /tmp; "
                          "PATH=/tmp:$PATH bash shell/test_brstack.sh 2>&1", "--icount",
                          "--linux", self.VERSION)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertNotRegex(result.stdout, "(?i)skip")
        self.assertEqual(len(re.findall(r"\[Passed\]", result.stdout)), self.BRSTACK_CHECKS,
                         result.stdout)

    def test_get_branch_snapshot(self):
        for level in "el1", "vhe":
            result = in_guest(bpf_selftest(self.VERSION), "./test_progs -v 2>&1", "--icount",
                              "--linux", self.VERSION, "--set", f"el={level}")
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertIn("PASS:check_wasted_entries", result.stdout)
            self.assertRegex(result.stdout, "Summary: 1/0 PASSED, 0 SKIPPED, 0(/0)? FAILED")


class Mainline(Longterm):
    VERSION = sources.MAINLINE
