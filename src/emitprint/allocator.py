"""The C allocator's setting for training. It is process-wide, so only the command line makes it."""

import ctypes
import platform

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def keep_freed_memory() -> None:
    """Make glibc reuse large freed blocks. Other C libraries are left as they are.

    By default it hands each one back to the kernel, which then has to clear fresh pages for
    every layer of every step.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
