# SPDX-License-Identifier: GPL-2.0
"""A GPU of the machine arm64."""

from ..machine import Key, Settings

KEYS: tuple[Key, ...] = ()


def qemu_arguments(settings: Settings) -> list[str]:
    """Return the arguments that plug it in."""
    return []
