"""The main figures of each value of --by."""

from collections.abc import Iterator, Sequence

from bayescost_cli.report.digits import (
    DASH,
    column,
)
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.layout import largest, rest, table
from bayescost_cli.report.schema import Amount, Figures, Summary


def words(summary: Summary, by: str, most_rows: int) -> Iterator[Block]:
    if not (groups := summary["groups"]):
        return

    def realized(group: Figures) -> Amount:
        return group["realized"] or {"total": None, "mean": None, "interval": None}

    totals = [realized(group)["total"] or group["expected"]["total"] or 0 for group in groups.values()]
    names = largest(list(groups), [abs(total) for total in totals], most_rows)
    shown = [groups[name] for name in names]
    means = [(realized(group) if summary["realized"] else group["expected"])["mean"] for group in shown]
    verdicts = [group["calibration"]["verdict"] if group["calibration"] else "unknown" for group in shown]
    normalized = [group["realized"] and group["realized"]["normalized"] for group in shown]
    figures: dict[str, Sequence[str]] = {
        "Rows": column(group["rows"] for group in shown),
        "Expected": column(group["expected"]["total"] for group in shown),
        "Realized": column(realized(group)["total"] for group in shown),
        "Per row": column(means),
        "Normalized": [DASH if value is None else f"{value:z.3f}" for value in normalized],
        "Calibration": [verdict.replace("unknown", DASH) for verdict in verdicts],
    }
    yield table({by: [name or "(empty)" for name in names]}, figures)
    yield from rest(len(groups) - len(names), "group with a smaller total", "groups with smaller totals")
    if any(DASH in cells and set(cells) != {DASH} for cells in figures.values()):
        yield Paragraph("A dash marks a group with too few labels, or too few of some class.", "note")
