"""From whatever ends a command to one clear line and an exit status."""

import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

from bayescost_cli.core.errors import BayescostError, GatesFired, ReaderGoneError, UsageError
from bayescost_cli.core.listener import say
from bayescost_cli.core.stops import SIGNALS, Stopped

FAILED, MISUSED, GATE_FIRED = 1, 2, 3

_STOPS = {
    **dict.fromkeys([signal.SIGINT, signal.SIGQUIT], "interrupted"),
    **dict.fromkeys([signal.SIGTERM, signal.SIGHUP, signal.SIGALRM], "terminated"),
    **dict.fromkeys([signal.SIGUSR1, signal.SIGUSR2], "terminated"),
    signal.SIGXCPU: "terminated: the limit on CPU time was reached",
}
_TOLD_BY_STATUS = (signal.SIGTERM, signal.SIGHUP)  # callers rely on 143 and 129


def run_and_exit() -> NoReturn:
    status = _status_of_run()
    with suppress(OSError, AttributeError):
        sys.stderr.flush()
    os._exit(status)  # a thread may still be waiting on an open pipe


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    received: list[int] = []

    def unwind(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if not isinstance(sys.exception(), Stopped):  # a second one must not cut the clean-up short
            SIGNALS.receive(number)

    heeded = [number for number in _STOPS if signal.getsignal(number) is not signal.SIG_IGN]  # see nohup
    for number in heeded:
        signal.signal(number, unwind)
    try:
        yield
    except Exception:
        if received:  # a library that was being imported has made an error of its own out of it
            raise Stopped(received[0]) from None
        raise
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)  # nothing is left to clean up


def _die_by(number: signal.Signals) -> int:
    """A shell goes on with its script unless it sees that the signal killed its child."""
    say(_STOPS[number])
    if number not in _TOLD_BY_STATUS:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the stack is unwound, so a core would tell nothing
        signal.raise_signal(number)
    return 128 + number  # also for a container's first process, which its own signal does not kill


def _status_of_run() -> int:
    try:
        with _unwinding_on_signals():
            from bayescost_cli.cli.app import run_app

            status = run_app(sys.argv[1:])
            sys.stdout.flush()
        return status
    except GatesFired as fired:
        for line in fired.args:
            say(line)
        return GATE_FIRED
    except BayescostError as error:
        say(error.headline, error.hint)
        return MISUSED if isinstance(error, UsageError) else FAILED
    except (ReaderGoneError, BrokenPipeError):
        return 128 + signal.SIGPIPE
    except Stopped as signalled:
        return _die_by(signal.Signals(signalled.args[0]))
    except MemoryError:
        holders = "limits, constraints without a price, estimated priors, --labels, price and fitting"
        say("out of memory", f"{holders} hold every row; try fewer at once")
        return FAILED
    except OSError as error:
        say(str(error))
        return FAILED
