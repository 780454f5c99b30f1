"""Work that is shared among threads, with its results in order and only a few of them held at a time."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue
from typing import Generic, TypeVar

import numpy as np

from bayescost_cli.core.errors import BayescostError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 4  # more would mostly wait for Python's lock, and each holds a block
_SHIFT = 0.008  # seconds of CPU time: about one full block, or several lone rows


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. The workers draw the items, so a slow pipe holds no result back, and no item lies idle."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _Workers(work, iter(items), min(cores, _MOST_WORKERS)).results()


def overlapped(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `in_order`, for items that must be drawn in this thread. Each result waits for the next item."""
    with ThreadPoolExecutor(1, initializer=_allow_nan) as pool:
        pending = deque[Future[Result]]()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield from (result.result() for result in pending)


def _allow_nan() -> None:
    """A bad row is NaN until it has been screened out."""
    np.seterr(all="ignore")


class _Workers(Generic[Item, Result]):
    def __init__(self, work: Callable[[Item], Result], items: Iterator[Item], count: int) -> None:
        self._work, self._items, self._count = work, items, count
        self._drawing = threading.Lock()
        self._room = threading.Semaphore(count + 1)
        self._pending = SimpleQueue[Future[list[Result]]]()  # each of one result, or of none at the end
        self._is_over = False

    def results(self) -> Iterator[Result]:
        awaited = Future[list[Result]]()
        try:
            for _ in range(self._count):
                _start_thread(self._serve)
            while results := (awaited := self._pending.get()).result():
                yield results.pop()
                self._room.release()
        finally:
            self._pending.put(awaited)
            self._stop()

    def _stop(self) -> None:
        """Wait for the work that has begun, but not for an item, which may never come."""
        self._is_over = True
        self._room.release(self._count)
        while not self._pending.empty():
            if not (turn := self._pending.get()).cancel():
                turn.exception()

    def _serve(self) -> None:
        """Take turns for a short while, and leave the rest to a new thread if the system grants one.

        glibc keeps a thread's scraps of memory until it ends. They lie all over the heap, which would have
        to grow by a third, and on and on, to find room for the blocks between them.
        """
        _allow_nan()
        while self._room.acquire() and not self._is_over:
            self._take_turn()
            if time.thread_time() > _SHIFT:
                with suppress(BayescostError, MemoryError):
                    _start_thread(self._serve)
                    return

    def _take_turn(self) -> None:
        turn = Future[list[Result]]()
        try:
            with self._drawing:
                self._pending.put(turn)
                drawn = [] if self._is_over else list(islice(self._items, 1))
            if not self._is_over and turn.set_running_or_notify_cancel():
                turn.set_result([self._work(item) for item in drawn])
        except BaseException as error:
            with suppress(InvalidStateError):  # it is no longer wanted
                turn.set_exception(error)


def _start_thread(target: Callable[[], None]) -> None:
    try:
        threading.Thread(target=target, daemon=True).start()
    except RuntimeError:
        hint = "raise the limit on memory or on processes (ulimit -v, ulimit -u)"
        raise BayescostError("the system refused to start a thread", hint=hint) from None
