"""Working on blocks in several threads, with the results in order and memory flat."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.listener import Listener

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 4  # more would mostly wait for Python's lock, and each holds a block


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. Items are drawn in a thread of their own, so that a slow pipe holds no result back."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, _MOST_WORKERS)
    # A bad row is NaN until it has been screened out.
    pool = ThreadPoolExecutor(workers, initializer=lambda: np.seterr(all="ignore"))
    pending: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(workers + 1)

    def feed() -> None:
        try:
            for item in items:
                pending.put(pool.submit(work, item))
            pending.put(None)
        except BaseException as error:  # also how the thread ends once the pool is shut down
            pending.put(error)

    try:
        threading.Thread(target=feed, daemon=True).start()
        while (result := pending.get()) is not None:
            if isinstance(result, BaseException):
                raise result
            yield result.result()
    except RuntimeError as error:
        if "can't start new thread" not in str(error):
            raise
        hint = "raise the limit on memory or on processes (ulimit -v, ulimit -u)"
        raise BayescostError("the system refused to start a thread", hint=hint) from None
    finally:
        pool.shutdown(cancel_futures=True)
        while not pending.empty():
            pending.get()


class Progress:
    """Tells the listener how far one pass over the input has come."""

    def __init__(self, listener: Listener, task: str) -> None:
        self._listener = listener
        self._task = task
        self._rows = 0

    def advance(self, rows: int, share_read: float | None) -> None:
        self._rows += rows
        self._listener.progress(self._task, share_read, self._rows)
