"""The tables of actions, and of classes by actions."""

from collections.abc import Iterator, Sequence

from bayescost_cli.core.digits import (
    column,
    column_style,
    percent,
)
from bayescost_cli.report.document import Block, Paragraph, TextTable
from bayescost_cli.report.layout import LONGEST_UNSORTED, largest, rest, table
from bayescost_cli.report.schema import Summary

_WIDEST_CONFUSION = 8


def decisions_table(summary: Summary, most_rows: int) -> Iterator[Block]:
    decisions, realized = summary["decisions"], summary["realized"]
    actions = largest(list(decisions), list(decisions.values()), most_rows)
    figures: dict[str, Sequence[str]] = {
        "Rows": column(decisions[action] for action in actions),
        "Share": [percent(summary["shares"][action]) for action in actions],
    }
    if realized and realized["rows"] < summary["rows"]:
        figures["Labelled"] = column(realized["rows_by_action"][action] for action in actions)
    yield table({"Action": actions}, figures)
    yield from rest(len(decisions) - len(actions), "rarer action")


def confusion_table(summary: Summary) -> Iterator[Block]:
    realized = summary["realized"]
    is_small = len(summary["actions"]) <= _WIDEST_CONFUSION and len(summary["classes"]) <= LONGEST_UNSORTED
    if realized and realized["rows"] and is_small:
        confusion = realized["confusion"]
        style = column_style(weight for row in confusion.values() for weight in row.values())
        rows = [[truth, *map(style, row.values())] for truth, row in confusion.items()]
        yield TextTable(["Truth", *summary["actions"]], rows)
        if summary["columns"].keys() & {"weight", "evidence"}:
            yield Paragraph("These are sums of weights, not counts of rows.", "note")


def cells_table(summary: Summary, most_rows: int) -> Iterator[Block]:
    realized = summary["realized"]
    is_realized = bool(realized and realized["rows"])
    cells = (realized["cells"] if realized and is_realized else summary["expected"]["cells"]) or []
    cells = [cell for cell in cells if cell["cost"]]
    shown = cells[:most_rows]
    if shown:
        figures: dict[str, Sequence[str]] = {
            "Rows" if is_realized else "Expected rows": column(cell["rows"] for cell in shown),
            "Cost" if is_realized else "Expected cost": column(cell["cost"] for cell in shown),
            "Share": [percent(cell["share"]) for cell in shown],
        }
        yield table({"Truth": [c["truth"] for c in shown], "Action": [c["action"] for c in shown]}, figures)
    if len(cells) > len(shown):
        rest = 1 - sum(abs(cell["share"] or 0) for cell in shown)
        yield Paragraph(f"Smaller cells make up the other {percent(rest)}.", "note")
    if shown and realized and is_realized and realized["rows"] < summary["rows"]:
        yield Paragraph("Of the labelled rows only.", "note")
