"""Delivering a report, and checking it against `--fail-if`."""

import os
from collections.abc import Sequence
from pathlib import Path

from bayescost_cli.core.errors import BayescostError, GatesFired, Place, UsageError
from bayescost_cli.core.listener import appearance
from bayescost_cli.report.formats import ReportFormat, render
from bayescost_cli.report.options import UsersNames
from bayescost_cli.report.topic import Report
from bayescost_cli.tables.io.sink import STDOUT, Outputs, Sink


def write_report(report: Report, format: ReportFormat, sink: Sink) -> None:
    sink.write_text(render(report, format, *appearance(sink.descriptor)))


class PlotFolder:
    """`--plots`. The folder is checked at once, but made only when the run has ended well."""

    def __init__(self, name: str | None) -> None:
        self._name = name
        if name is None:
            return
        if name in ("", STDOUT):
            raise UsageError("--plots needs a folder's name", hint="is a shell variable unset?")
        nearest = next(path for path in (Path(name), *Path(name).parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            problem = "is write-protected" if nearest.is_dir() else "is not a folder"
            raise BayescostError(f"cannot write the plots: {nearest} {problem}", Place(name))

    def __bool__(self) -> bool:
        return self._name is not None

    def write(self, report: Report, outputs: Outputs) -> None:
        if self._name is None:
            return
        from bayescost_cli.report.formats.page import plots_of
        from bayescost_cli.report.formats.page.canvas import to_svg_file

        drawn = {f"{name}.svg": to_svg_file(plot, name) for _, name, plot in plots_of(report)}
        try:
            Path(self._name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BayescostError(f"cannot write the plots: {error.strerror}", Place(self._name)) from None
        for name, text in drawn.items():
            outputs.open(str(Path(self._name, name))).write_text(text)


class Gates:
    """Checks the formulas at once, so that a typo fails before any row."""

    def __init__(self, formulas: Sequence[str] | None, names: UsersNames) -> None:
        self._gates = []
        if formulas:
            from bayescost_cli.report.gates import Gate

            self._gates = [Gate(text, names) for text in formulas]

    def check(self, report: Report) -> None:
        if alarms := [alarm for gate in self._gates if (alarm := gate.alarm(report.summary))]:
            raise GatesFired(*alarms)
