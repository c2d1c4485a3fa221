# SPDX-License-Identifier: GPL-2.0
"""The line that brsnap --syscall marks, looked up in the kernel's source.

The expected checks are model-labelled: each was chosen by reading the source of the call.
"""

import re
import subprocess
import unittest

from pmukit import TOP, kernel, sources

# For each case of failing_call: its system call, its error, and the text at the marked line
CASES = {
    "mount_size": ("mount", "EINVAL", r"if \(\*rest\)"),
    "mount_option": ("mount", "EINVAL", r"if \(ret != -ENOPARAM\)"),
    "mount_type": ("mount", "ENODEV", r"if \(!type\)"),
    "open_folder": ("open", "EISDIR", r"if \(acc_mode & MAY_WRITE\)"),
    "open_exclusive": ("open", "EEXIST", r"open_flag & O_EXCL\) && !\(file->f_mode & FMODE_CREA"),
    "open_flags": ("open", "EINVAL", r"if \(!\(acc_mode & MAY_WRITE\)\)"),
    "socket_length": ("setsockopt", "EINVAL", r"if \(optlen < sizeof\(int\)\)"),
    "socket_segment": ("setsockopt", "EINVAL", r"val < TCP_MIN_MSS"),
    "socket_algorithm": ("setsockopt", "ENOENT", r"if \(!ca\)"),
    "bpf_entries": ("bpf", "EINVAL", r"attr->max_entries == 0"),
    "bpf_key": ("bpf", "EINVAL", r"attr->key_size != 4"),
    "mmap_length": ("mmap", "EINVAL", r"if \(!len\)"),
    "mmap_writable": ("mmap", "EACCES", r"if \(!\(file->f_mode & FMODE_WRITE\)\)"),
    "ioctl_count": ("ioctl", "EINVAL", r"!work\.count"),
    "ioctl_range": ("ioctl", "EINVAL", r"!IS_ALIGNED\(range->start"),
    "ioctl_command": ("ioctl", "ENOTTY", r"switch \(command\)"),
    "limit": ("prlimit64", "EINVAL", r"if \(new_rlim->rlim_cur > new_rlim->rlim_max\)"),
    "spilled": ("bpf", "EACCES", r"if \(reg->type == NOT_INIT\)"),
    "after_acquire": ("unlinkat", "ENOTEMPTY", r"if \(!simple_empty\(dentry\)\)"),
    # The last branch on the way chooses between this error and another.
    "not_a_folder": ("open", "ENOTDIR", r"d_can_lookup"),
    # The clean-up has a branch that can start the whole call again.
    "retried": ("renameat", "EINVAL", r"if \(old_dentry == trap\)"),
    # So it is here, and the compiler has given this error its own copy of that clean-up.
    "copied": ("linkat", "EXDEV", r"if \(old_path.mnt != new_path.mnt\)"),
    "return_after_acquire": ("chdir", "ENOTDIR", r"LOOKUP_DIRECTORY|d_can_lookup"),
}


class Causes(unittest.TestCase):
    def marked_lines(self, *options):
        """Return the source line that is marked in each case, or None for "does not know"."""
        script = "".join(f"brsnap -s {call} -E {error} -- failing_call {name}\n"
                         for name, (call, error, _) in CASES.items())
        output = subprocess.check_output(
            [TOP / "scripts/vm", "arm64", "--icount", *options, "--", "sh", "-ec", script],
            stdin=subprocess.DEVNULL, text=True)

        lines = {}
        for report, name, error in re.findall(r"(?s)(.*?)\n\n(\w+): (\w+)\n", output):
            self.assertEqual(error, CASES[name][1])
            marks = re.findall(r"^  => .* (\S+):(\d+):\d+$", report, re.M)
            self.assertEqual(len(marks), "does not know" not in report, report)
            lines[name] = None
            for file, number in marks:
                _, in_module, within = file.partition("test-modules/")
                path = kernel.MODULES / within if in_module else sources.linux() / "tree" / file
                lines[name] = path.read_text().splitlines()[int(number) - 1]
        self.assertEqual(list(lines), list(CASES), output)
        return lines

    def check(self, *options, least=len(CASES) - 3, **other_lines):
        lines = {name: line for name, line in self.marked_lines(*options).items() if line}
        print(f"# {len(lines)} of {len(CASES)} are marked")
        for name, line in lines.items():
            with self.subTest(name):
                self.assertRegex(line, other_lines.get(name, CASES[name][2]))
        self.assertGreaterEqual(len(lines), least, set(CASES) - set(lines))

    def test_quick_32_records(self):
        self.check("--set", "brbe.records=32")

    def test_full_64_records(self):
        self.check()

    def test_full_too_few_records_give_no_wrong_answer(self):
        self.check("--set", "brbe.records=8", least=0)
        self.check("--set", "brbe.records=16", least=0)

    def test_full_debians_configuration(self):
        self.check("--kernel", "debian", "--set", "brbe.records=32", least=14)

    def test_full_clang(self):
        # ENOPARAM comes from the comparison with "source", and clang branches on that directly.
        self.check("--kernel", "debian+64k+clang", "--set", "brbe.records=32", least=14,
                   mount_option=r'strcmp\(param->key, "source"\)')
