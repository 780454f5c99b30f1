"""Delivering a report, and checking it against `--fail-if`."""

from collections.abc import Sequence

from bayescost_cli.cli.console import appearance
from bayescost_cli.cli.exits import GatesFired
from bayescost_cli.report.formats import ReportFormat, render
from bayescost_cli.report.summary import Report
from bayescost_cli.tables.sink import Sink


def write_report(report: Report, format: ReportFormat, sink: Sink) -> None:
    sink.write_text(render(report, format, *appearance(sink.descriptor)))


class Gates:
    """Checks the formulas at once, so that a typo fails before any row."""

    def __init__(self, formulas: Sequence[str] | None, *names: Sequence[str]) -> None:
        """`names` are the classes, the actions, the params and the constraints."""
        self._gates = []
        if formulas:
            from bayescost_cli.report.gates import Gate

            self._gates = [Gate(text, *names) for text in formulas]

    def check(self, report: Report) -> None:
        if alarms := [alarm for gate in self._gates if (alarm := gate.alarm(report.summary))]:
            raise GatesFired(*alarms)
