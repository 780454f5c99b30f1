"""The command line. This file makes the process fit for a run, whatever state its parent left it in."""

import ctypes
import errno
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Any

from bayescost_cli.cli.exits import run_and_exit
from bayescost_cli.core.errors import BayescostError, Place, ReaderGoneError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def main() -> None:
    _prepare_process()
    run_and_exit()


def _prepare_process() -> None:
    """This must run before numpy and pyarrow are imported."""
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
    # Start-up makes many objects and no garbage, and the blocks are freed without the collector.
    gc.set_threshold(150_000)
    with suppress(AttributeError):  # another C library
        _tune_glibc_heap()


def _reserve_standard_descriptors() -> None:
    """Else the first file opened would take a closed one's number, and be read or written in its place."""
    for number, wrong_way in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, wrong_way)  # so that using it still fails


def _tune_glibc_heap() -> None:
    mallopt = ctypes.CDLL(None).mallopt
    # Else each block's memory goes back to the system, and the next one pays for its page faults.
    mallopt(_M_MMAP_THRESHOLD, 8 << 20)
    mallopt(_M_TRIM_THRESHOLD, 32 << 20)
    # A heap for each thread would keep its own spare memory, and reserve 64 MiB, which `ulimit -v` counts.
    mallopt(_M_ARENA_MAX, 1)


class _Stdout(io.FileIO):
    """For help and the version. Typer would turn a broken pipe's OSError into status 1."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise ReaderGoneError from None
            raise BayescostError(f"cannot write: {error.strerror}", Place("stdout")) from None
