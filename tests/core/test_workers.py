import gc
import itertools
import threading
import time
import weakref
from concurrent.futures import Future
from unittest.mock import Mock

import pytest

from bayescost_cli.core import workers
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.workers import in_order


@pytest.mark.parametrize("shift", [-1, 60])
def test_results_keep_the_order_of_the_items(monkeypatch, shift):
    monkeypatch.setattr(workers, "_SHIFT", shift)

    def uneven(n):
        time.sleep(0.001 * (n % 3 == 0))
        return n

    assert list(in_order(uneven, range(100))) == list(range(100))
    assert list(in_order(uneven, [])) == []


@pytest.mark.parametrize("where", ["drawing", "work"])
def test_an_error_comes_in_its_turn(where):
    def check(n):
        if n >= 20:
            raise KeyError(n)
        return n

    items = range(99)
    results = in_order(check, items) if where == "work" else in_order(int, map(check, items))
    assert list(itertools.islice(results, 20)) == list(range(20))
    with pytest.raises(KeyError, match="20"):
        next(results)


def test_an_item_that_does_not_come_holds_up_neither_a_result_nor_the_end():
    comes, worked = threading.Event(), []

    def items():
        yield 1
        comes.wait(60)
        yield 2

    results = in_order(lambda n: worked.append(n) or n, items())
    assert next(results) == 1
    results.close()
    assert worked == [1]
    comes.set()


def test_few_items_are_drawn_ahead_and_the_threads_end():
    before, items = set(threading.enumerate()), itertools.count()
    results = in_order(int, items)
    assert [next(results), next(results)] == [0, 1]
    results.close()
    deadline = time.monotonic() + 60
    while set(threading.enumerate()) - before:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert next(items) <= 6


@pytest.mark.parametrize("refusal", [RuntimeError, MemoryError])
def test_only_the_first_threads_are_needed(monkeypatch, refusal):
    start, first = threading.Thread.start, threading.current_thread()

    def stingy(thread):
        if threading.current_thread() is not first:
            raise refusal
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", stingy)
    monkeypatch.setattr(workers, "_SHIFT", -1)
    assert list(in_order(int, range(50))) == list(range(50))


def test_no_thread_at_all_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=RuntimeError))
    with pytest.raises(BayescostError, match="refused to start a thread"):
        next(in_order(int, range(50)))


def test_an_interruption_waits_for_the_work_that_has_begun(monkeypatch):
    has_begun, finished = threading.Event(), []

    def work(n):
        has_begun.set()
        time.sleep(0.1)
        finished.append(n)

    def interrupted(_):
        has_begun.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(Future, "result", interrupted)
    with pytest.raises(KeyboardInterrupt):
        next(in_order(work, [0]))
    assert finished == [0]


def test_the_work_is_let_go_without_the_collector():
    def work(n):
        return n

    is_gone = threading.Event()
    weakref.finalize(work, is_gone.set)
    gc.disable()
    try:
        assert list(in_order(work, range(9))) == list(range(9))
        del work
        assert is_gone.wait(60)
    finally:
        gc.enable()
