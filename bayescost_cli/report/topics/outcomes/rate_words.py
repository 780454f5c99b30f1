"""The rates under the names that people know them by."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from bayescost_cli.core.digits import DASH, percent
from bayescost_cli.report.document import Block, Paragraph, TextTable
from bayescost_cli.report.layout import largest, rest, table
from bayescost_cli.report.schema import Rate, Rates, Summary, WholeRealized

AllRates = Mapping[str, Mapping[str, Rates]]

_MOST_ACTIONS_NAMED = 4


class NamedRate(NamedTuple):
    name: str
    truth: str
    action: str
    side: Literal["of_class", "of_action"]

    @property
    def meaning(self) -> str:
        if self.side == "of_class":
            return f"{self.truth} that got {self.action}"
        return f"{self.action} that was {self.truth}"

    def of(self, rates: AllRates | None) -> Rate:
        return rates[self.truth][self.action][self.side] if rates else {"value": None, "interval": None}


def named_rates(summary: Summary) -> list[NamedRate]:
    """For two classes. The rarer is the positive one, and the action least meant for it is the negative."""
    realized = summary["realized"]
    if not realized or len(summary["classes"]) != 2 or len(summary["actions"]) > _MOST_ACTIONS_NAMED:
        return []
    if summary["baselines"]["perfect"]["expected"] is None:  # no class is there before the action
        return []
    negative, positive = sorted(
        summary["classes"], key=lambda name: -sum(realized["confusion"][name].values())
    )
    rows, positives = defaultdict[str, float](float), defaultdict[str, float](float)
    for cell in summary["expected"]["cells"] or ():
        rows[cell["action"]] += cell["rows"]
        positives[cell["action"]] += cell["rows"] * (cell["truth"] == positive)
    if len(rows) < 2:
        return []
    clearing, *catching = sorted(rows, key=lambda action: positives[action] / rows[action])
    return [
        *(NamedRate("Sensitivity (recall)", positive, action, "of_class") for action in catching),
        NamedRate("Specificity", negative, clearing, "of_class"),
        *(NamedRate("Precision (PPV)", positive, action, "of_action") for action in catching),
        NamedRate("NPV", negative, clearing, "of_action"),
    ]


def rates_table(summary: Summary, most_rows: int) -> Iterator[Block]:
    realized = summary["realized"]
    if not realized or not (rates := realized["rates"]) or summary["counterfactual"]:
        return
    if named := named_rates(summary):
        if not (known := [(each, rate) for each in named if (rate := each.of(rates))["value"] is not None]):
            return
        rows = [(each.name, each.meaning, percent(rate["value"]), _range(rate)) for each, rate in known]
        yield TextTable(["Rate", "Share of", "Value", "95% interval"], rows, name_columns=2)
    else:
        yield from _by_class(realized, rates, most_rows)
    if realized["resampled"]:
        yield Paragraph(
            "Precision and NPV depend on the class shares, so hold for this test set only.", "note"
        )
    if summary["baselines"]["perfect"]["realized"] is None:
        yield Paragraph("A biased sample gives no sensitivity (recall) or specificity.", "note")


def _by_class(realized: WholeRealized, rates: AllRates, most_rows: int) -> Iterator[Block]:
    """Each class with the action of its name, or else the one that it got most."""
    confusion = {truth: row for truth, row in realized["confusion"].items() if any(row.values())}
    classes = largest(list(confusion), [sum(row.values()) for row in confusion.values()], most_rows)
    actions = [c if c in rates[c] else max(confusion[c], key=confusion[c].__getitem__) for c in classes]
    pairs = [rates[truth][action] for truth, action in zip(classes, actions, strict=True)]
    figures: dict[str, Sequence[str]] = {
        "Recall": [_with_range(pair["of_class"]) for pair in pairs],
        "Precision": [_with_range(pair["of_action"]) for pair in pairs],
    }
    yield table({"Truth": classes, "Action": actions}, figures)
    yield Paragraph(
        "Recall (sensitivity) is the share of the class that got the action, and precision the share of the "
        "action that was the class, each with its 95% interval.",
        "note",
    )
    yield from rest(len(confusion) - len(classes), "rarer class", "rarer classes")


def _range(rate: Rate) -> str:
    return " to ".join(map(percent, rate["interval"])) if rate["interval"] else DASH


def _with_range(rate: Rate) -> str:
    if not rate["interval"]:
        return DASH
    low, high = rate["interval"]
    return f"{percent(rate['value'])} ({100 * low:.1f} to {100 * high:.1f})"
