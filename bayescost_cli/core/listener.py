"""How a job tells the user what it notices: to a plain listener, or on stderr."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from bayescost_cli.core.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_PLAIN_WIDTH = 80
_WIDEST = 120
_QUIET_SECONDS = 1.0  # a shorter run needs no progress bar


class Listener:
    """Keeps the warnings, which a stored report repeats. The command line also shows them."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def progress(self, task: str, share: float | None = None, rows: int | None = None) -> None:
        """`share` is how much of the task is done, where that is known."""


def write_to_stderr(text: str) -> None:
    with suppress(OSError, AttributeError):  # a closed or full stderr must not undo the work
        sys.stderr.write(text)
        sys.stderr.flush()


def say(message: str, hint: str | None = None) -> None:
    lines = [f"bayescost: {message}", *([f"hint: {hint}"] if hint else [])]
    write_to_stderr("".join(printable(line) + "\n" for line in lines))


def appearance(descriptor: int | None) -> tuple[int, bool]:
    """The width and whether to use colour, for text that goes to this file descriptor."""
    if descriptor is None or not os.isatty(descriptor):
        return _PLAIN_WIDTH, False
    width = min(os.get_terminal_size(descriptor).columns or _PLAIN_WIDTH, _WIDEST)
    return width, not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


class Console(Listener):
    """Shows the warnings on stderr, and progress too if that is a terminal."""

    def __init__(self, show_progress: bool = True) -> None:
        super().__init__()
        self._shows_progress = show_progress and os.isatty(2)
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def warn(self, message: str) -> None:
        super().warn(message)
        self._clear()
        say(f"warning: {message}")

    def progress(self, task: str, share: float | None = None, rows: int | None = None) -> None:
        if not self._shows_progress or time.monotonic() - self._started < _QUIET_SECONDS:
            return
        if self._bar and self._bar.tasks[0].description != task:
            self._clear()
        self._bar = self._bar or _start_bar(task, share)
        count = "" if rows is None else f"{rows:,} rows"
        self._bar.update(self._bar.task_ids[0], completed=share, count=count)

    def _clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._clear()


def _start_bar(task: str, share: float | None) -> "Progress":
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[count]}", markup=False),
    )
    screen = console.Console(file=sys.stderr)
    bar = progress.Progress(
        *columns, console=screen, transient=True, redirect_stdout=False, redirect_stderr=False
    )
    bar.add_task(task, total=None if share is None else 1, count="")
    bar.start()
    return bar
