#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run the unittest cases in one file, printing TAP: unittest_tap.py FILE [PATTERN]."""

import sys
import unittest
from pathlib import Path


def cases(suite):
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def main():
    file = Path(sys.argv[1])
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[2:]] or None
    tests = list(cases(loader.discover(file.parent, file.name)))

    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for _, trace in result.errors + result.failures:
            print("".join(f"# {line}\n" for line in trace.splitlines()), end="")
        print(f"{'ok' if result.wasSuccessful() else 'not ok'} {number} {test.id()}"
              f"{' # SKIP' if result.skipped else ''}", flush=True)


main()
