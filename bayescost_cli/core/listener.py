"""How a job tells the user what it notices, without knowing of terminals."""


class Listener:
    """Keeps the warnings, which a stored report repeats. The command line also shows them."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def progress(self, task: str, share: float | None = None, rows: int | None = None) -> None:
        """`share` is how much of the task is done, where that is known."""
