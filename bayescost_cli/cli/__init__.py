"""The command line, and the only place where the process ends."""

import os


def main() -> None:
    # Both are read on import. BLAS threads would fight the workers, and Arrow's own allocator
    # reserves more address space than a memory cap allows.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from bayescost_cli.cli.exits import run_and_exit

    run_and_exit()
