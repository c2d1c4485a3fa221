# SPDX-License-Identifier: GPL-2.0
"""Linux builds after each patch of the series, with every symbol that it has by then."""

import re
import subprocess
import unittest

from pmukit import TOP, cache, host, kernel, machine, series, sources
from pmukit.step import Step

# The least that reaches all our code. The GPUs' drivers are modules, which vmlinux leaves out.
COMMON = "EXPERT SMP HOTPLUG_CPU PERF_EVENTS KUNIT MODULES"
SYMBOLS = {
    "arm64": "ARM_PMU ARM_PMUV3 VIRTUALIZATION KVM PCI PM DRM=m DRM_NOUVEAU=m DRM_AMDGPU=m "
             "HSA_AMD",
    "armv7": "MMU ARCH_MULTIPLATFORM ARCH_MULTI_V7 ARCH_VIRT AEABI ARM_PMU ARM_V7_PMU",
    "ppc64le": "PPC64 PPC_BOOK3S_64 CPU_LITTLE_ENDIAN PPC_PSERIES HV_PERF_CTRS SUSPEND",
}
# A patch is built on each machine that it concerns.
CONCERNS = {"arm64": "arm64|arm_pmu|brbe|gpu", "armv7": "arm_v7|armv7|arm_pmu",
            "ppc64le": "powerpc|gpci"}
OURS = re.findall(r"^config (\w+)", (TOP / "Kconfig").read_text(), re.M)


class Series(unittest.TestCase):
    def build_each_step(self, name):
        target = machine.load(name)
        host.require(*kernel.PACKAGES, "git", target.compiler_package)
        work = cache.work(f"series-{name}")
        with cache.lock(work.name), Step(work.name, work / "log") as step:
            series.write(work / "patches")
            source = cache.patched_tree(step, work.name, sources.linux() / "tree", lambda _: None)
            tree = kernel.Tree(step, target, source, cache.work(f"{work.name}/build"))
            symbols = [*COMMON.split(), *SYMBOLS[name].split(), *OURS]
            (work / "wanted").write_text("".join(
                f"CONFIG_{symbol}{'' if '=' in symbol else '=y'}\n" for symbol in symbols))

            for patch in sorted((work / "patches").iterdir()):
                step.run("git", "apply", patch, cwd=source, env={"GIT_DIR": "none"})
                names = re.findall(r"^\+\+\+ b/(?!Documentation|tools)(\S+)", patch.read_text(),
                                   re.M)
                if patch.name.startswith("0001") or re.search(CONCERNS[name], " ".join(names)):
                    tree.make(f"KCONFIG_ALLCONFIG={work / 'wanted'}", "allnoconfig")
                    tree.make("vmlinux", *(kernel.object_target(file) for file in names
                                           if re.fullmatch(r"drivers/gpu/.*\.c", file)))
            return subprocess.check_output([f"{target.triplet}-nm", "-j", tree.objects / "vmlinux"],
                                           text=True).split()

    def test_arm64(self):
        self.assertLessEqual({"arm_brbe_probe", "gpu_fecs_register", "gpu_pc_trap_create"},
                             set(self.build_each_step("arm64")))

    def test_armv7(self):
        self.assertIn("armv7_pmu_sw_increment", self.build_each_step("armv7"))

    def test_ppc64le(self):
        self.assertIn("hv_gpci_resume", self.build_each_step("ppc64le"))
