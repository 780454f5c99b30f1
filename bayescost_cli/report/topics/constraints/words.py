"""The constraints in words."""

from collections.abc import Iterator, Sequence
from typing import Literal

from bayescost_cli.core.digits import DASH, column, column_style, money, number, percent
from bayescost_cli.core.errors import counted
from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.document import Block, Paragraph, rest, table
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.topic import Passage, Report, Room
from bayescost_cli.report.topics.constraints.figures import (
    ConstraintFigures,
    is_priced,
    shown,
    side_of,
)

_A_TENTH_OF_A_POINT = 0.001


def passages(report: Report, room: Room) -> Iterator[Passage]:
    if constraints := report.summary["constraints"]:
        lines = (_line(name, figures, report) for name, figures in constraints.items())
        yield Passage("constraints", lines, "Constraints")
        yield Passage("constraints/detail", _details(constraints, report, room))


def _line(name: str, figures: ConstraintFigures, report: Report) -> Paragraph:
    use = _use_by_group(figures) if figures["per"] else _use(figures)
    is_alarming = figures["met"] is False and figures["kept_by"] != "price"
    return Paragraph(
        f"{name}: {use}{_worth(figures, report.summary['currency'])}.", "warning" if is_alarming else "plain"
    )


def _details(constraints: dict[str, ConstraintFigures], report: Report, room: Room) -> Iterator[Block]:
    for name, figures in constraints.items():
        if sentences := list(_more(figures, report.whole)):
            yield Paragraph(f"{name}: {' '.join(sentences)}")
        yield from _groups(figures, room.most_rows // 3)
    yield from _cost(report)


def _bound(figures: ConstraintFigures) -> str:
    return f"{side_of(figures)} {shown(figures['bound'], figures)}"


def _use(figures: ConstraintFigures) -> str:
    if figures["expected"] is None:
        return f"it is a mean among no rows, so {_bound(figures)} holds" if figures["met"] else "not known"
    value = shown(figures["expected"], figures)
    if figures["bound"] is None:
        return value
    if figures["met"] is False:
        if value == shown(figures["bound"], figures):
            return f"just {'over' if figures['side'] == 'at_most' else 'under'} {value}, so it is not met"
        return f"{value}, so {_bound(figures)} is not met"
    if figures["kind"] == "sum" and figures["side"] == "at_most":
        return f"{value} of {number(figures['bound'])} used"
    return f"{value}, against {_bound(figures)}"


def _use_by_group(figures: ConstraintFigures) -> str:
    count, groups = figures["group_count"], figures["groups"]
    value = "no figure" if figures["expected"] is None else shown(figures["expected"], figures)
    text = f"{value} over {'all' if count is None else f'{count:,}'} "
    text += f"group{'' if count == 1 else 's'} of {JOINT.join(figures['per'])}"
    if figures["bound"] is not None:
        text += f", with {_bound(figures)} in each"
    if figures["met"] is None:
        return f"{text}; whether each meets its bound is not known"
    unmet = sum(group["met"] is False for group in (groups or {}).values())
    text += "; every bound is met" if figures["met"] else f"; not met in {unmet or 'some'}"
    if figures["kept_by"] == "solving" and (binding := figures["binding"]) is not None:
        text += ", and loosening would pay in " + {count: "each", 0: "none"}.get(binding, f"{binding:,}")
    return text


def _worth(figures: ConstraintFigures, currency: str | None) -> str:
    if (price := figures["price"]) is None:
        return ""
    if figures["kept_by"] != "solving":
        return f"; its price is {money(price, currency)}"
    if not price:
        return "; loosening it a little would save nothing"
    if figures["kind"] == "sum":
        step = "more" if figures["side"] == "at_most" else "fewer"
        return f"; one unit {step} would save about {money(price, currency)}"
    size = _A_TENTH_OF_A_POINT if figures["is_share"] else abs(figures["bound"] or 1) / 100
    words = "0.1 percentage points" if figures["is_share"] else number(size)
    saving = money(price * size * (figures["among"] or 0), currency)
    return f"; loosening it by {words} would save up to about {saving}"


def _more(figures: ConstraintFigures, whole: Sample) -> Iterator[str]:
    if figures["earlier"]:
        yield f"Earlier runs had used {number(figures['earlier'])} besides."
    realized, interval = figures["realized"], figures["interval"]
    if realized is not None and realized != figures["expected"]:
        ends = f" (95% interval {' to '.join(shown(end, figures) for end in interval)})" if interval else ""
        rows = "On the labelled rows" if whole.is_partly_labelled else "By the labels"
        yield f"{rows} it came to {shown(realized, figures)}{ends}."
    if (change := figures["exploring"]) and figures["expected"] is not None:
        yield f"Without exploring it would be {shown(figures['expected'] - change, figures)}."
    if figures["confidence"] is not None and figures["kept_by"] == "price":
        yield "Its guarantee is about the true rate, which the scores' own figure may miss either way."
        kept_by = {each["kept_by"] for each in (whole.setting["constraints"] or {}).values()}
        if whole.setting["limits"] or kept_by & {"solving", "hard"}:
            yield "It no longer holds if a limit or another bound, and not a price, moves rows."


def _groups(figures: ConstraintFigures, most_rows: int) -> Iterator[Block]:
    """Those that miss their bound come first, and then those where more would be worth most."""
    if not (groups := figures["groups"]):
        return
    names = list(groups)
    if len(names) > most_rows:
        names.sort(key=lambda name: (groups[name]["met"] is not False, -(groups[name]["price"] or 0)))
    listed = [groups[name] for name in names[:most_rows]]
    scale = 100 if figures["is_share"] else 1

    def scaled(key: Literal["expected", "earlier", "bound", "realized"]) -> list[float | None]:
        return [None if (value := group[key]) is None else scale * value for group in listed]

    values = {"Expected": scaled("expected"), "Bound": scaled("bound"), "Realized": scaled("realized")}
    if values["Realized"] == values["Expected"]:
        del values["Realized"]
    if figures["earlier"]:
        values = {"Earlier": scaled("earlier")} | values
    style = column_style(value for each in values.values() for value in each)
    unit = ", %" if figures["is_share"] else ""
    columns: dict[str, Sequence[str]] = {h + unit: list(map(style, each)) for h, each in values.items()}
    columns["Price"] = column(group["price"] for group in listed)
    if figures["met"] is False:
        columns["Met"] = [{True: "yes", False: "no", None: DASH}[group["met"]] for group in listed]
    yield table({JOINT.join(figures["per"]): [name or "(empty)" for name in names[:most_rows]]}, columns)
    if figures["kept_by"] == "solving" and figures["kind"] == "sum" and figures["binding"]:
        yield Paragraph("Price: about what one more unit of slack would save in that group.", "note")
    yield from rest(len(names) - len(listed), "other group")


def _cost(report: Report) -> Iterator[Block]:
    summary = report.summary
    cost, currency = summary["constraints_cost"], summary["currency"]
    if cost is None:
        if all(each["kept_by"] == "nothing" for each in (summary["constraints"] or {}).values()):
            yield Paragraph("The decisions taken are only checked against the constraints.", "note")
        return
    they = "The limits and constraints" if summary["limits"] else "The constraints"
    if not cost["changed"]:
        yield Paragraph(f"{they} change no decision.")
        return
    moved = f"{they} move {counted(cost['changed'], 'row')} to another action"
    yield Paragraph(f"{moved}, at an expected cost of {money(cost['total'], currency)} in all.")
    if cost["gap"] == 0:
        yield Paragraph("No other way of meeting them is expected to cost less.")
    elif cost["gap"] is not None:
        total = abs(summary["expected"]["total"] or 0)
        share = f" ({percent(cost['gap'] / total)} of the total)" if cost["gap"] > 1e-6 * total > 0 else ""
        yield Paragraph(
            f"The best way of meeting them saves at most {money(cost['gap'], currency)} more{share}."
        )
    if is_priced(report.whole.setting):
        yield Paragraph("A price steers the decisions, and is no part of any cost shown.", "note")
    yield Paragraph(f"The baselines ignore {they.lower()}.", "note")
