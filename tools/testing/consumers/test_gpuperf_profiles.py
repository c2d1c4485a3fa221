# SPDX-License-Identifier: GPL-2.0
"""gpuperf annotate and flamegraph on this machine, which is not where a job ran."""

import json
import mmap
import re
import shutil
import struct
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

from gpuperf_recording import FORK, PC, Recording, run_gpuperf
from pmukit import TOP, guest, machine, sources

HERE = Path(__file__).resolve().parent
IMAGE = (TOP / "tools/gpuload/image.cl").read_text().splitlines()
HEADING = re.compile(r"^(\S.*) in (\S+): ([\d.]+)%, (\d+) samples(?:, ([\d.]+)% of its time)?",
                     re.M)
IN_BARRIER, GFX12 = 4, 4
DELTA = 0x7000000000


def line_of(text):
    return next(f"image.cl:{number}" for number, line in enumerate(IMAGE, 1) if text in line)


def wave(flags=0, generation=0):
    return struct.pack("=11xB5xB2x", flags, generation)


def instructions(listing):
    """Return for each address the share, samples, share at a barrier, and the rest."""
    return {int(line[25:33], 16): (float(line[:6].strip() or 0), int(line[8:16].strip() or 0),
                                   float(line[17:23].strip() or 0), line[35:])
            for line in listing.splitlines() if re.match(r".{25} +[0-9a-f]+  \S", line)}


def stacks(text):
    return {stack: int(weight) for stack, weight in re.findall(r"^(.*) (\d+)$", text, re.M)}


class Profiles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b ")))

    def gpuperf(self, *arguments, status=0, **variables):
        result = run_gpuperf(self.folder, *arguments, **variables)
        self.said = result.stderr.decode()
        self.assertEqual(result.returncode, status, self.said)
        return result.stdout.decode()

    def in_guest(self, script):
        subprocess.run([TOP / "scripts/vm", "arm64", "--icount", "--", "sh", "-ec",
                        f'here=$PWD; cd /tmp; HOME=/tmp; {script}; cp -r perf.data* "$here"'],
                       cwd=self.folder, check=True)

    def perf_report(self, *options):
        """Return each kernel's share and samples, by the stock perf."""
        report = subprocess.check_output(
            [sources.host_perf() / "perf", "--buildid-dir", "perf.data.objects", "report",
             "--stdio", "-q", "-f", "-t;", "-n", "--sort=sym", *options], cwd=self.folder,
            text=True)
        return {name.strip(): (float(share), int(samples)) for share, samples, name in
                re.findall(r"([\d.]+)% *; *(\d+) *;\[\.\] (.*)", report)}

    def check_against_perf(self, name, share, samples):
        listing = self.gpuperf("annotate", name)
        self.assertEqual(HEADING.search(listing).group(3, 4), (f"{share:.2f}", str(samples)))
        rows = instructions(listing).values()
        self.assertEqual(sum(row[1] for row in rows), samples)
        self.assertAlmostEqual(sum(row[0] for row in rows), share, delta=0.005 * (len(rows) + 1))
        return listing


class Planted(Profiles):
    """The kernels of handmade.s have 128 instructions of 4 bytes, and follow each other."""

    def setUp(self):
        super().setUp()
        shared = guest.programs(machine.load("arm64")) / "tree/share"
        self.copy = self.folder / "perf.data.objects/1/k.so"
        self.copy.parent.mkdir(parents=True)
        shutil.copy(shared / "gpuperf-tests/handmade.hsaco", self.copy)
        headers = subprocess.check_output(["readelf", "-lW", self.copy], text=True)
        offset, self.start = (int(number, 16) for number in
                              re.search(r"LOAD +(\S+) (\S+) .* R E", headers).groups())
        self.file = Recording(PC)
        self.file.name(1, 10, "job;é\n".encode())
        self.file.map(2, 10, DELTA + self.start, 1024, offset, "/gone/old.objects/1/k.so")

    def plant(self, offset, time=5, **fields):
        self.file.sample(PC, time, 10, ip=DELTA + self.start + offset, **{"raw": wave()} | fields)
        (self.folder / "perf.data").write_bytes(bytes(self.file))

    def test_samples_land_on_their_instructions(self):
        for offset, period, flags in ((0, 1, 0), (464, 2, 0), (464, 3, IN_BARRIER), (508, 4, 0),
                                      (512, 10, 0)):
            self.plant(offset, period=period, raw=wave(flags))
        listing = self.gpuperf("annotate", "first")
        self.assertEqual(HEADING.findall(listing), [("first", "k.so", "50.00", "4", "30.00")])
        rows = instructions(listing)
        self.assertEqual(list(rows), list(range(self.start, self.start + 512, 4)))
        self.assertEqual({address - self.start: row for address, row in rows.items() if row[1]}, {
            0: (5, 1, 0, "s_nop 0"), 464: (25, 2, 15, "s_cbranch_scc0 loop_of_first"),
            508: (20, 1, 0, "s_endpgm")})
        self.assertRegex(listing, rf"loop_of_first:\n +{self.start + 64:x} ")
        self.assertEqual(self.said, "")

    def test_a_kernel_goes_by_any_form_of_its_name(self):
        self.plant(0, period=200)
        self.plant(512)
        for name in "second", "second(float*)", "_Z6secondPf":
            self.assertEqual(HEADING.search(self.gpuperf("annotate", name))[1], "second")
        self.assertEqual(len(HEADING.findall(self.gpuperf("annotate"))), 1)
        self.assertIn("left out 1 kernels", self.said)
        self.assertEqual(len(HEADING.findall(self.gpuperf("annotate", "--percent-limit=0"))), 2)
        self.gpuperf("annotate", "third", status=1)
        self.assertRegex(self.said, "no kernel 'third'.*\n  first\n  second\n")

    def test_unknown_barriers_are_not_shown_as_none(self):
        self.plant(0, raw=wave(generation=GFX12))
        self.assertIsNone(HEADING.search(self.gpuperf("annotate"))[5])
        self.assertIn("barriers are not shown", self.said)

    def test_samples_after_an_unload_or_of_a_new_process_have_no_name(self):
        self.file.task(FORK, 6, 10, 1)
        self.file.map(8, 10, DELTA + self.start, 1024, 0, "/gone/old.objects/1/k.so")
        self.file.map(9, 10, DELTA + self.start, 1024, 0, "[unloaded]")
        for time, period in (5, 1), (7, 2), (10, 4):
            self.plant(100, time, period=period)
        self.assertEqual(stacks(self.gpuperf("flamegraph")),
                         {"job:é?;first": 1, "[unknown];[unknown]": 6})
        self.gpuperf("annotate")
        self.assertIn("85.71% of the samples are in no known kernel", self.said)

    def test_what_is_missing_is_named(self):
        self.plant(0)
        self.gpuperf("annotate", status=1, PATH="/nonexistent")
        self.assertRegex(self.said, "llvm-objdump: No such.*\n.*install llvm")
        self.copy.write_text("text")
        self.gpuperf("annotate", status=1)
        self.assertRegex(self.said, "not an ELF file\n.*no names for k.so")
        (self.folder / "perf.data").write_bytes(Recording((0, 0)).piped())
        self.gpuperf("flamegraph", status=1)
        self.assertIn("no GPU program counters", self.said)


class Recorded(Profiles):
    def test_a_guests_profile(self):
        self.in_guest("gpuperf record -z gpuload shader --seconds 1 "
                      "/usr/local/share/gpuload/image.hsaco edges=3 blur=1 then "
                      "/usr/local/share/gpuperf-tests/handmade.hsaco first=1; "
                      'perf archive >/dev/null')
        report = self.perf_report()
        self.assertEqual(set(report), {"edges", "blur", "first"})
        listings = {name: self.check_against_perf(name, *report[name]) for name in report}

        # The emulated GPU says that a wave is at a barrier in 4 of each 32 bytes.
        self.assertAlmostEqual(float(HEADING.search(listings["first"])[5]), 12.5, delta=1.5)
        self.assertRegex(listings["edges"], rf" s_barrier +{line_of('s_barrier')}\n")
        self.assertRegex(listings["edges"],
                         rf" v_\w*(mul|fma)\w*_f32.* {line_of('x * x')} in square <- "
                         rf"{line_of('return square')} in gradient <- {line_of('= soft_limit')}\n")

        folded = stacks(self.gpuperf("flamegraph"))
        self.assertLessEqual({"gpuload;edges;gradient;square", "gpuload;edges;soft_limit"},
                             set(folded))
        for name, (_, samples) in report.items():
            self.assertEqual(sum(weight for stack, weight in folded.items()
                                 if stack.split(";")[1] == name), samples)

        slices = [event for event in json.loads(self.gpuperf("timeline", "-o-"))["traceEvents"]
                  if event["ph"] == "X"]
        first = [event for event in slices if event["name"].startswith("first in gpuload [")]
        self.assertEqual([round(event["dur"] / 1e6, 2) for event in first], [1])
        self.assertEqual(sum(event["args"]["samples"] for event in slices), sum(folded.values()))

        shutil.rmtree(self.folder / "perf.data.objects")
        with tarfile.open(self.folder / "perf.data.tar.bz2") as archive:
            archive.extractall(self.folder / ".debug")
        self.assertEqual(stacks(self.gpuperf("flamegraph")), folded)

    def test_a_profile_of_0_1_0(self):
        """That release's gpuperf recorded matmul=3 saxpy=1 for 0.1 s, in /tmp."""
        with tarfile.open(HERE / "gpuperf-0.1.0.tar.xz") as archive:
            archive.extractall(self.folder / "tmp")
        for name in "perf.data", "perf.data.objects":
            (self.folder / name).symlink_to(f"tmp/{name}")
        report = self.perf_report(f"--symfs={self.folder}")
        self.assertEqual(set(report), {"matmul", "saxpy"})
        for name, (share, samples) in report.items():
            self.assertIn("algebra.cl:", self.check_against_perf(name, share, samples))
        self.assertEqual(stacks(self.gpuperf("flamegraph")),
                         {f"gpuload;{name}": samples for name, (_, samples) in report.items()})


class Rocm(Profiles):
    def test_an_object_in_debians_rocrand(self):
        library = next(path for path in sources.packages("rocrand", ["librocrand1"]).glob(
            "tree/usr/lib/*/librocrand.so.*") if not path.is_symlink())
        shutil.copy(library, self.folder / "librocrand.so")
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            # An entry of a bundle is its offset, its size, and its target as a counted string.
            target = b"hipv4-amdgcn-amd-amdhsa--gfx90a"
            size, offset, entry = max(
                (*struct.unpack_from("<2Q", data, found.start() - 24)[::-1], found.start())
                for found in re.finditer(target, data))
            offset += data.rfind(b"__CLANG_OFFLOAD_BUNDLE__", 0, entry)
            (self.folder / "object").write_bytes(data[offset:offset + size])
        symbols = subprocess.check_output(["llvm-nm", "-D", "--size-sort", self.folder / "object"],
                                          text=True)
        large, larger = re.findall(r" [TW] (\S+)", symbols)[-2:]
        self.in_guest(f"cp \"$here\"/librocrand.so .; gpuperf record gpuload shader --seconds 2 "
                      f"--offset {offset} librocrand.so {larger}=3 {large}=1")

        report = self.perf_report()
        self.assertEqual(len(report), 2)
        for symbol, wanted, (name, (share, samples)) in zip((larger, large), (75, 25),
                                                            report.items()):
            self.assertIn("rocrand", name)
            self.assertAlmostEqual(share, wanted, delta=2)
            self.assertIn("s_endpgm", self.check_against_perf(symbol, share, samples))
