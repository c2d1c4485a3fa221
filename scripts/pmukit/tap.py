# SPDX-License-Identifier: GPL-2.0
"""Counts the results in TAP and KTAP output."""

import re
from dataclasses import dataclass

RESULT = re.compile(r"^( *)(ok|not ok) \d+(.*)$", re.M)
PLAN = re.compile(r"^1\.\.(\d+)", re.M)


@dataclass
class Tally:
    """How many tests ended each way."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.passed + other.passed, self.failed + other.failed,
                     self.skipped + other.skipped)

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"

    @property
    def good(self) -> bool:
        """Every test is meant to run where it is planned, so a skip is not good."""
        return self.passed > 0 and not self.failed and not self.skipped


def count(output: str, status: int) -> Tally:
    """Count one command's results. A run that breaks off is a failure in itself."""
    tally = Tally()
    top_level = last_depth = 0
    for indent, verdict, rest in RESULT.findall(output):
        # A result that follows deeper ones only sums them up.
        summary, last_depth = len(indent) < last_depth, len(indent)
        top_level += not indent
        if verdict == "not ok":
            tally.failed += not summary or not tally.failed
        elif re.search(r"# *(SKIP|XFAIL|TODO)", rest, re.I):
            tally.skipped += not summary
        else:
            tally.passed += not summary

    complete = top_level and top_level == sum(int(number) for number in PLAN.findall(output))
    if (status or not complete) and not tally.failed:
        tally.failed = 1
    return tally
