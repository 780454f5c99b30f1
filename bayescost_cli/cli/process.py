"""Making the process fit for a run, whatever state its parent left it in."""

import errno
import io
import os
import resource
import sys
from contextlib import suppress
from typing import Any

from bayescost_cli.errors import BayescostError, Place, ReaderGoneError

_M_ARENA_MAX = -8  # from glibc's malloc.h


def prepare() -> None:
    """To be called before numpy and pyarrow are imported."""
    _reserve_standard_descriptors()
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_Stdout(1, "w", closefd=False)), "utf-8", "backslashreplace", line_buffering=True
    )
    # BLAS threads would fight the workers, and Arrow's own allocator reserves more address space
    # than a memory cap allows.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # A notebook's shell names a backend that may not be installed here, and matplotlib would not load.
    os.environ.pop("MPLBACKEND", None)
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        _share_one_heap()


def _reserve_standard_descriptors() -> None:
    """Else the first file opened would take a closed one's number, and be read or written in its place."""
    for number, wrong_way in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, wrong_way)  # so that using it still fails


def _share_one_heap() -> None:
    """glibc reserves 64 MiB of address space for each thread's heap, which `ulimit -v` counts."""
    import ctypes

    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


class _Stdout(io.FileIO):
    """For help and the version. Typer would turn a broken pipe's OSError into status 1."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise ReaderGoneError from None
            raise BayescostError(f"cannot write: {error.strerror}", Place("stdout")) from None
