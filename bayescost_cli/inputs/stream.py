"""How far a pass has come."""

from bayescost_cli.core.listener import Listener


class Progress:
    """Tells the listener how far one pass over the input has come."""

    def __init__(self, listener: Listener, task: str) -> None:
        self._listener = listener
        self._task = task
        self._rows = 0

    def advance(self, rows: int, share_read: float | None) -> None:
        self._rows += rows
        self._listener.progress(self._task, share_read, self._rows)
