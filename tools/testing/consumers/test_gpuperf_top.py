# SPDX-License-Identifier: GPL-2.0
"""gpuperf top on a terminal."""

import subprocess
import unittest

from pmukit import TOP

SCRIPT = """
stty rows 9 cols 80
gpuload shader /usr/local/share/gpuload/algebra.hsaco matmul=3 saxpy=1 --seconds 100000 &
before=$(stty -g)
gpuperf top -d 0.2 && [ "$before" = "$(stty -g)" ] && echo restored
kill $!
"""
HOME, LEAVE = b"\033[H", b"\033[?1049l"


class Top(unittest.TestCase):
    def test_it_fits_the_window_and_q_gives_the_terminal_back(self):
        with subprocess.Popen([TOP / "scripts/vm", "arm64", "--icount", "-t", "--", "sh", "-c",
                               SCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as guest:
            seen = b""
            while b"(more" not in seen and (part := guest.stdout.read1()):
                seen += part
            rest, _ = guest.communicate(b"q")
        screens = (seen + rest).partition(LEAVE)[0].split(HOME)
        self.assertEqual(max(screen.count(b"\n") + 1 for screen in screens), 9)
        self.assertRegex(screens[-1], rb"%\s+\d+  gpuload\r\n.*\(more")
        self.assertIn(b"restored", rest.partition(LEAVE)[2])
