"""What `init` is told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, quoted
from bayescost_cli.inputs.options import TableJob
from bayescost_cli.models.fitting.options import TruthKind
from bayescost_cli.tables.io.source import STDIN


@dataclass(frozen=True, kw_only=True)
class InitJob(TableJob):
    trust: Sequence[str] = ("quotes",)  # a draft of a cost file is none the worse for a lost row
    label: str | None = flags.flag("COLUMN", "The true class; empty where it is not known.")
    classes: Sequence[str] = flags.listed("A,B", "The classes, which then need no input to show them.")
    truth: TruthKind | None = flags.choice(
        "class|number", "Whether the outcome is a class or an amount.", TruthKind
    )

    def __post_init__(self) -> None:
        if self.classes and self.truth is TruthKind.NUMBER:
            raise UsageError("--truth number has no --classes", hint="drop one")
        if len(self.classes) == 1 or not all(self.classes):
            message = "--classes must name two classes or more, and no empty one"
            raise UsageError(message, hint="as in --classes ok,fraud")
        if twice := [name for name, count in Counter(self.classes).items() if count > 1]:
            raise UsageError(f"--classes lists {quoted(twice[0])} twice")

    @property
    def reads_table(self) -> bool:
        needs_none = bool(self.classes) or (self.truth is TruthKind.NUMBER and self.label is None)
        return not needs_none or self.table.names != [STDIN]
