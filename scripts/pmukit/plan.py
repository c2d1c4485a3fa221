# SPDX-License-Identifier: GPL-2.0
"""Reads the files named "plan" below tools/testing. Each line is a tier and a command."""

from collections.abc import Sequence

from . import TOP, Error

TIERS = ("quick", "full", "bench")


def commands(tiers: Sequence[str]) -> list[str]:
    """List the commands of some tiers."""
    found = []
    for plan in sorted(TOP.glob("tools/testing/**/plan")):
        for line in plan.read_text().replace("\\\n", " ").splitlines():
            tier, _, command = " ".join(line.split()).partition(" ")
            if tier and not tier.startswith("#") and tier not in TIERS:
                raise Error(f"{plan}: '{tier}' is not one of {', '.join(TIERS)}")
            if tier in tiers:
                found.append(command)
    return found
