"""The constraints in words: a line for each, and then what more there is to say of it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from bayescost_cli.core.digits import DASH, column, column_style, money, number
from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.document import Block, Paragraph, rest, table
from bayescost_cli.report.topic import Passage, Report, Room
from bayescost_cli.report.topics.constraints.figures import (
    ConstraintFigures,
    is_priced,
    reads_truth,
    shown,
    side_of,
)

_A_TENTH_OF_A_POINT = 0.001


def passages(report: Report, room: Room) -> Iterator[Passage]:
    if constraints := report.summary["constraints"]:
        each = [_Words(name, figures, report) for name, figures in constraints.items()]
        title = "Constraints on the decisions taken" if report.whole.context.were_taken else "Constraints"
        yield Passage("constraints", [*(words.line() for words in each), *_undone_guarantees(report)], title)
        yield Passage("constraints/detail", _details(each, report, room.most_rows // 3))


def _undone_guarantees(report: Report) -> Iterator[Paragraph]:
    constraints = (report.summary["constraints"] or {}).values()
    others_move = report.summary["limits"] or any(
        each["kept_by"] in ("solving", "hard") for each in constraints
    )
    if others_move and any(each["confidence"] is not None for each in constraints):
        yield Paragraph("A guarantee no longer holds if a limit or another bound moves rows.", "warning")


def _details(each: Sequence["_Words"], report: Report, most_rows: int) -> Iterator[Block]:
    yield from (Paragraph(text) for words in each for text in words.more())
    if (cost := report.summary["constraints_cost"]) and cost["changed"] and (gap := cost["gap"]) is not None:
        saving = f"more than {money(gap, report.currency)}" if gap else "anything"
        yield Paragraph(f"No other way to keep the bounds is expected to save {saving}.")
    if is_priced(report.whole.setting):
        yield Paragraph("A price steers the decisions, and is no part of any cost shown.", "note")
    for words in each:
        yield from words.groups(most_rows)


class _Words:
    def __init__(self, name: str, figures: ConstraintFigures, report: Report) -> None:
        self._name, self._figures, self._report = name, figures, report
        self._reads_truth = reads_truth(name, report.whole)
        self._is_guarantee = figures["confidence"] is not None
        self._realized = figures["realized"] if self._reads_truth else None
        self._by_labels = "on the labelled rows" if report.whole.is_partly_labelled else "by the labels"
        self._per = f" per {JOINT.join(figures['per'])}" if figures["per"] else ""
        bound = figures["bound"]
        self._bound = "a bound" if bound is None else f"{side_of(figures)} {self._show(bound)}"

    def _show(self, value: float | None) -> str:
        return shown(value, self._figures)

    def line(self) -> Paragraph:
        figures = self._figures
        if self._is_guarantee:
            return self._guarantee()
        parts = [self._standing_by_group() if figures["per"] else self._standing()]
        if figures["met"] is False and figures["kept_by"] == "price":
            parts[0] += " (a price keeps it only on average)"
        if figures["earlier"]:
            parts.append(
                f"this run used {number(figures['expected'])}, earlier runs {number(figures['earlier'])}"
            )
        if self._realized is not None:
            parts.append(f"{self._show(self._realized)} {self._by_labels}")
        if figures["kept_by"] == "solving" and figures["kind"] == "sum" and figures["price"]:
            step = "more" if figures["side"] == "at_most" else "fewer"
            parts.append(f"one {step} would save about {money(figures['price'], self._report.currency)}")
        is_alarming = figures["met"] is False and figures["kept_by"] != "price"
        return Paragraph(f"{self._name}: {'; '.join(parts)}.", "warning" if is_alarming else "plain")

    def _standing(self) -> str:
        figures, value = self._figures, self._show(self._figures["expected"])
        if figures["expected"] is None:
            return f"no row counts, so {self._bound} holds" if figures["met"] else "not known by the scores"
        if figures["earlier"]:
            return self._bound if figures["met"] else f"{self._bound} is not met"
        if figures["met"] is False and value == self._show(figures["bound"]):
            return f"just {'over' if figures['side'] == 'at_most' else 'under'} {value}, so it is not met"
        if self._reads_truth:
            value += " expected"
        if figures["bound"] is None:
            return value
        if figures["met"] is False:
            return f"{value}, so {self._bound} is not met"
        if figures["kind"] == "sum" and figures["side"] == "at_most" and not self._reads_truth:
            return f"{value} of {number(figures['bound'])} used"
        return f"{value}, against {self._bound}"

    def _standing_by_group(self) -> str:
        figures, count = self._figures, self._figures["group_count"]
        opening, met = f"{self._bound}{self._per};", "met by the scores" if self._reads_truth else "met"
        if figures["met"] is None:
            return f"{opening} whether it is {met} is not known"
        if not figures["met"]:
            unmet = sum(group["met"] is False for group in (figures["groups"] or {}).values())
            return f"{opening} not {met} in " + (f"{unmet:,} of {count:,}" if unmet else "some")
        text = f"{opening} {met} in all {count:,}" if count and count > 1 else f"{opening} {met}"
        if figures["kept_by"] == "solving" and figures["binding"]:
            text += ", and loosening would pay" + (
                "" if figures["binding"] == count else f" in {figures['binding']:,}"
            )
        return text

    def _guarantee(self) -> Paragraph:
        """It is about the true rate, which the scores' own figure may miss either way."""
        figures, realized = self._figures, self._realized
        promise = f"guarantee of {self._bound}{self._per}"
        if realized is None:
            who = "these labels cannot" if self._report.whole.labelled_rows else "only labels can"
            return Paragraph(f"{self._name}: {who} check its {promise}.")
        text = f"{self._name}: {self._show(realized)} {self._by_labels}, against its {promise}"
        bound, (low, high) = figures["bound"], figures["interval"] or (0, 1)
        if bound is None or (realized <= bound if figures["side"] == "at_most" else realized >= bound):
            return Paragraph(f"{text}.")
        if low <= bound <= high:
            return Paragraph(f"{text}; that gap could be chance.")
        return Paragraph(f"{text}, so it is not met.", "warning")

    def more(self) -> Iterator[str]:
        name, figures, currency = self._name, self._figures, self._report.currency
        if (price := figures["price"]) and figures["kept_by"] != "solving":
            yield f"The price of {name} is {money(price, currency)}."
        elif price and figures["kind"] == "mean":
            size = _A_TENTH_OF_A_POINT if figures["is_share"] else abs(figures["bound"] or 1) / 100
            words = "0.1 percentage points" if figures["is_share"] else number(size)
            saving = money(price * size * (figures["among"] or 0), currency)
            yield f"Loosening {name} by {words} would save up to about {saving}."
        if self._realized is not None and (interval := figures["interval"]):
            ends = " to ".join(map(self._show, interval))
            yield f"{self._by_labels.capitalize()}, {name} has a 95% interval of {ends}."
        if (change := figures["exploring"]) and figures["expected"] is not None and not self._is_guarantee:
            yield f"Without exploring, {name} would be {self._show(figures['expected'] - change)}."

    def groups(self, most_rows: int) -> Iterator[Block]:
        """Those that miss their bound come first, and then those where more would be worth most."""
        figures = self._figures
        if not (groups := figures["groups"]):
            return
        names = list(groups)
        if len(names) > most_rows:
            names.sort(key=lambda name: (groups[name]["met"] is not False, -(groups[name]["price"] or 0)))
        listed = [groups[name] for name in names[:most_rows]]
        scale, unit = (100, ", %") if figures["is_share"] else (1, "")
        values = {
            header + unit: [None if (value := group[key]) is None else scale * value for group in listed]
            for key, header in self._headers()
        }
        style = column_style(value for each in values.values() for value in each)
        columns = {header: list(map(style, each)) for header, each in values.items()}
        is_worth = figures["kept_by"] == "solving" and figures["kind"] == "sum"
        columns["Loosening by 1 saves" if is_worth else "Price"] = column(group["price"] for group in listed)
        if figures["met"] is False and not self._is_guarantee:
            columns["Met"] = [{True: "yes", False: "no", None: DASH}[group["met"]] for group in listed]
        yield table({self._name + self._per: [name or "(empty)" for name in names[:most_rows]]}, columns)
        yield from rest(len(names) - len(listed), "other group")

    def _headers(self) -> Iterator[tuple[Literal["expected", "earlier", "bound", "realized"], str]]:
        if self._figures["earlier"]:
            yield from (("earlier", "Earlier runs"), ("expected", "This run"))
        elif not self._is_guarantee:
            yield "expected", "Expected" if self._reads_truth else self._figures["kind"].capitalize()
        if self._reads_truth:
            yield "realized", "Realized"
        yield "bound", "Bound"
