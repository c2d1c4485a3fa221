# SPDX-License-Identifier: GPL-2.0
"""Makes the firmware files that amdgpu asks for. The model runs none, so they hold zeros."""

import struct
from pathlib import Path

HEADER_SIZE = 256
CODE_SIZE = 256
# Each file, with the major version of its header and the version of its code. amdgpu and ROCr
# turn features off for old code, and lists in the header are empty where they are zero.
FILES = {"aldebaran_mec.bin": (1, 90), "aldebaran_rlc.bin": (2, 17), "aldebaran_sdma.bin": (1, 9)}


def write(folder: Path) -> None:
    """Write the files below a folder that Linux searches for firmware."""
    (folder / "amdgpu").mkdir(parents=True)
    size = HEADER_SIZE + CODE_SIZE
    for name, (major, version) in FILES.items():
        # This is amdgpu's struct common_firmware_header, up to the offset of the code.
        header = struct.pack("<2I4H3I", size, HEADER_SIZE, major, 0, 0, 0, version, CODE_SIZE,
                             HEADER_SIZE)
        (folder / "amdgpu" / name).write_bytes(header.ljust(size, b"\0"))
