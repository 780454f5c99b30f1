"""A signal that stops the run, and the steps that it must wait for."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_LAST_SECONDS = 30  # for what a run does once it is stopped


class Stopped(BaseException):
    """Unwinds the stack, so that temporary files are removed. Its argument is the signal's number."""


class _Signals:
    """The command line's handler tells this of each signal. Under the Python API none ever comes."""

    def __init__(self) -> None:
        self._patience = 0.0
        self._first: int | None = None

    def receive(self, number: int) -> None:
        if self._first and number != signal.SIGALRM:
            return  # `timeout` sends two, and the second must not cut the last steps short
        waits = self._patience and not self._first
        self._first = self._first or number
        if waits:
            signal.setitimer(signal.ITIMER_REAL, self._patience)
        else:
            self.resume_stop()

    def resume_stop(self) -> None:
        """Unwind if a signal has come. Should whoever catches that hang, an alarm unwinds once more."""
        if self._first:
            signal.setitimer(signal.ITIMER_REAL, _LAST_SECONDS)
            raise Stopped(self._first)

    def postpone(self) -> None:
        """Let a signal wait for `resume_stop`, as the run is all but over."""
        self._patience = _LAST_SECONDS

    @contextmanager
    def held(self, seconds: float) -> Iterator[None]:
        """Let a signal take effect only once this step is over, or after so many seconds."""
        self._patience = seconds
        try:
            yield
        finally:
            self._patience = 0
            self.resume_stop()


SIGNALS = _Signals()
