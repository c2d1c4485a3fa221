# SPDX-License-Identifier: GPL-2.0
"""The series for each subsystem, as its maintainers would meet it."""

import email
import re
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

from pmukit import TOP, cache, host, kernel, machine, parts, qemu, series, sources
from pmukit.step import ENVIRONMENT, JOBS, Step

LAYOUT = tomllib.loads(series.LAYOUT.read_text())
# The least that reaches all our code. The GPUs' drivers are modules, which vmlinux leaves out.
COMMON = "EXPERT SMP HOTPLUG_CPU PERF_EVENTS KUNIT MODULES"
SYMBOLS = {
    "arm64": "ARM_PMU ARM_PMUV3 VIRTUALIZATION KVM PCI PM DRM=m DRM_NOUVEAU=m DRM_AMDGPU=m "
             "HSA_AMD",
    "armv7": "MMU ARCH_MULTIPLATFORM ARCH_MULTI_V7 ARCH_VIRT AEABI ARM_PMU ARM_V7_PMU ARM_PMUV3",
    "ppc64le": "PPC64 PPC_BOOK3S_64 CPU_LITTLE_ENDIAN PPC_PSERIES HV_PERF_CTRS SUSPEND",
}
OURS = re.findall(r"^config (\w+)", (TOP / "Kconfig").read_text(), re.M)


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert not result.returncode, f"{command}:\n{result.stdout[-4000:]}"
    return result.stdout


def git(tree, *arguments):
    return run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments,
               cwd=tree)


def patches(folder):
    return sorted(folder.glob("*.patch"))


def subject(patch):
    return " ".join(email.message_from_bytes(patch.read_bytes())["Subject"].split()[2:])


def contents(tree):
    return {path.relative_to(tree): path.read_bytes() for path in cache.files(tree)
            if not {".git", ".pmukit.json", "MAINTAINERS"} & set(path.parts)}


class Series(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, version):
        series.write_each(self.folder / version, version)
        return {name: patches(self.folder / version / name) for name in LAYOUT["series"]}

    def write_qemu(self):
        series.write_qemu(self.folder / "qemu")
        return patches(self.folder / "qemu")


class Apply(Series):
    def repository(self, pristine, names):
        tree = Path(tempfile.mkdtemp(dir=self.folder))
        for name in names:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(pristine / name, tree / name)
        for command in ["init"], ["add", "."], ["commit", "-mPristine"], ["tag", "pristine"]:
            git(tree, *command)
        return tree

    def check_linux(self, version):
        linux = sources.linux(version) / "tree"
        tree = self.repository(linux, ["Makefile", "MAINTAINERS", *parts.patched(version)])
        written = self.write(version)
        for name, files in written.items():
            git(tree, "am", "--whitespace=error", *files)
            self.assertNotIn("pmukit", git(tree, "log", "-p", "pristine..", ":!Documentation"))
            git(tree, "reset", "--hard", "pristine")
            cover = (self.folder / version / name / series.COVER).read_text()
            self.assertRegex(cover, rf"Subject: \[PATCH 0+/{len(files)}\] \w")

        # They also apply one after another, and give what scripts/install does.
        once = {}
        for files in written.values():
            for patch in files:
                once.setdefault(subject(patch), patch)
        git(tree, "am", *once.values())
        applied = contents(tree)
        git(tree, "reset", "--hard", "pristine")
        run(TOP / "scripts/install", tree, cwd=tree)
        self.assertEqual(contents(tree), applied)

    def test_longterm(self):
        self.check_linux(sources.LONGTERM)

    def test_mainline(self):
        self.check_linux(sources.MAINLINE)

    def test_qemu_has_brbe_first_and_nothing_of_the_harness(self):
        pristine, files = sources.qemu() / "tree", self.write_qemu()
        self.assertIn("BRBE", subject(files[0]))
        tree = self.repository(pristine, parts.changed_by(path.read_text() for path in files))
        git(tree, "am", "--whitespace=error", *files)
        self.assertNotRegex(git(tree, "log", "-p", "pristine.."), "qom-alarm|all-as-root|replies=")

        left_out = {file for pattern in LAYOUT["qemu"]["left_out"]
                    for file in cache.files(*qemu.MODELS.glob(pattern))}
        for file in set(cache.files(qemu.MODELS)) - left_out:
            if file.suffix == ".patch":
                self.assertIn(parts.message_of(file).splitlines()[0], map(subject, files))
            else:
                self.assertEqual((tree / file.relative_to(qemu.MODELS)).read_bytes(),
                                 file.read_bytes())


class Style(Series):
    def check(self, tree, files, *options):
        run("env", "GIT_DIR=none", tree / "scripts/checkpatch.pl", f"--root={tree}",
            "--no-signoff", "--terse", *options, *files, cwd=cache.fresh(self.folder / "empty"))

    def test_linux(self):
        for version in sources.LINUX_SERIES:
            # checkpatch.pl takes KVM's "extern u64 kvm_nvhe_sym(name)" for a function.
            self.check(sources.linux(version) / "tree", sum(self.write(version).values(), []),
                       "--ignore=FUNCTION_ARGUMENTS")

    def test_qemu(self):
        self.check(sources.qemu() / "tree", self.write_qemu())


def apply(step, patch, source):
    step.run("git", "apply", patch, cwd=source, env={"GIT_DIR": "none"})


class BuildLongterm(Series):
    """Linux builds after each patch, with every symbol that it has by then."""

    VERSION = sources.LONGTERM

    def build_each_step(self, name, chosen, *wanted):
        target = machine.load(name)
        host.require(*kernel.PACKAGES, "git", target.compiler_package)
        work = cache.work(f"series-{name}@{self.VERSION}")
        with cache.lock(work.name), Step(work.name, work / "log") as step:
            source = cache.patched_tree(step, work.name, sources.linux(self.VERSION) / "tree",
                                        lambda _: None)
            tree = kernel.Tree(step, target, source, cache.work(f"{work.name}/build"))
            symbols = [*COMMON.split(), *SYMBOLS[name].split(), *OURS]
            (work / "wanted").write_text("".join(
                f"CONFIG_{symbol}{'' if '=' in symbol else '=y'}\n" for symbol in symbols))

            for patch in self.write(self.VERSION)[chosen]:
                apply(step, patch, source)
                names = re.findall(r"^\+\+\+ b/(drivers/gpu/.*\.c)$", patch.read_text(), re.M)
                tree.make(f"KCONFIG_ALLCONFIG={work / 'wanted'}", "allnoconfig")
                output = tree.make("vmlinux", *map(kernel.object_target, names))
                self.assertNotIn("warning:", output, patch.name)
            symbols = run(f"{target.triplet}-nm", "-j", tree.objects / "vmlinux", cwd=work).split()
        self.assertLessEqual(set(wanted), set(symbols))

    def test_fixes(self):
        self.build_each_step("arm64", "fixes", "perf_event_overflow")

    def test_brbe(self):
        self.build_each_step("arm64", "brbe", "brbe_snapshot")

    def test_brbe_leaves_32_bit_arm_alone(self):
        self.build_each_step("armv7", "brbe", "armv8pmu_handle_irq")

    def test_armv7(self):
        self.build_each_step("armv7", "armv7", "armv7_pmu_sw_increment")

    def test_hv_gpci(self):
        self.build_each_step("ppc64le", "hv_gpci", "hv_gpci_resume")

    def test_gpu_of_amd(self):
        self.build_each_step("arm64", "amdgpu", "gpu_pc_trap_create")

    def test_gpu_of_nvidia(self):
        self.build_each_step("arm64", "nouveau", "gpu_fecs_register")


class BuildMainline(BuildLongterm):
    VERSION = sources.MAINLINE


class BuildQemu(Series):
    def test_each_step(self):
        host.require(*qemu.PACKAGES, "git")
        work = cache.work("series-qemu")
        with cache.lock(work.name), Step(work.name, work / "log") as step:
            source = cache.patched_tree(step, work.name, sources.qemu() / "tree", lambda _: None)
            objects, env = cache.work("series-qemu/build"), qemu.environment()
            # Unlike ours, this build has every device that is on by default.
            options = set(qemu.OPTIONS) - {"--without-default-devices"}
            if not (objects / "config.status").exists():
                step.run(source / "configure", *sorted(options), "--extra-cflags=-O0",
                         "--target-list=aarch64-softmmu,ppc64-softmmu", cwd=objects, env=env)
            for patch in self.write_qemu():
                apply(step, patch, source)
                step.run("make", f"-j{JOBS}", "qemu-system-aarch64", "qemu-system-ppc64",
                         cwd=objects, env=env)
            devices = "".join(run(f"./qemu-system-{target}", "-device", "help", cwd=objects)
                              for target in ("aarch64", "ppc64"))
        for name in "gp10b", "gpu-ctxsw", "gpu-pc", "mi210", "spapr-gpci":
            self.assertIn(f'name "{name}"', devices)
