# SPDX-License-Identifier: GPL-2.0
"""Makes the firmware files that amdgpu and nouveau ask for.

The models run none, so each has the headers that its driver reads, and zeros for code.
"""

import struct
from pathlib import Path

# Where a guest sees them
KERNEL_ARGUMENT = "firmware_class.path=/usr/local/lib/firmware"
HEADER_SIZE = 256
CODE_SIZE = 256
# Each file, with the major version of its header and the version of its code. amdgpu and ROCr
# turn features off for old code, and lists in the header are empty where they are zero.
AMD_FILES = {"aldebaran_mec.bin": (1, 90), "aldebaran_rlc.bin": (2, 17),
             "aldebaran_sdma.bin": (1, 9)}


def _amdgpu() -> dict[str, bytes]:
    size = HEADER_SIZE + CODE_SIZE
    # This is amdgpu's struct common_firmware_header, up to the offset of the code.
    return {f"amdgpu/{name}": struct.pack("<2I4H3I", size, HEADER_SIZE, major, 0, 0, 0, version,
                                          CODE_SIZE, HEADER_SIZE).ljust(size, b"\0")
            for name, (major, version) in AMD_FILES.items()}


def _nvidia_file(code_size: int, *header: int) -> bytes:
    """Make nouveau's struct nvfw_bin_hdr, with the words of a second header after it."""
    size = HEADER_SIZE + code_size
    words = (0x3b1d14f0, 1, size, 24, HEADER_SIZE, code_size, *header)
    return struct.pack(f"<{len(words)}I", *words).ljust(size, b"\0")


def _nouveau() -> dict[str, bytes]:
    # A struct nvfw_bl_desc, for a boot loader of one block
    loader = _nvidia_file(CODE_SIZE, 0, 0, 0, CODE_SIZE)
    # The signatures of nouveau's struct lsf_signature
    signature = bytes(76)
    files = {
        "acr/bl": loader,
        # A struct nvfw_hs_header, with two signatures of 16 bytes in the header's padding and a
        # struct nvfw_hs_load_header of zeros. nouveau writes a long descriptor into the image.
        "acr/ucode_load": _nvidia_file(4096, 64, 16, 80, 16, 0, 0, 128, 32),
        # A struct nvfw_ls_desc in which every size is 0
        "pmu/desc": bytes(1024), "pmu/image": bytes(CODE_SIZE), "pmu/sig": signature}
    for falcon in "fecs", "gpccs":
        files |= {f"gr/{falcon}_bl": loader, f"gr/{falcon}_inst": bytes(CODE_SIZE),
                  f"gr/{falcon}_data": bytes(CODE_SIZE), f"gr/{falcon}_sig": signature}
    # These are lists of registers to write. Linux loads no empty file, so each is too short to
    # hold an entry.
    files |= {f"gr/sw_{name}": bytes(4) for name in ("ctx", "nonctx", "bundle_init", "method_init")}
    return {f"nvidia/gp10b/{name}.bin": data for name, data in files.items()}


def write(folder: Path) -> None:
    """Write the files below a folder that Linux searches for firmware."""
    for name, data in (_amdgpu() | _nouveau()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
