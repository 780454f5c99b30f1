"""The constraints in words: a line for each, and then what more there is to say of it."""

from collections.abc import Iterator, Mapping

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
    if not (constraints := report.summary["constraints"]):
        return
    lines = [_line(name, figures, report) for name, figures in constraints.items()]
    ways = {figures["kept_by"] for figures in constraints.values()}
    has_guarantee = any(figures["confidence"] is not None for figures in constraints.values())
    if has_guarantee and (report.summary["limits"] or ways & {"solving", "hard"}):
        lines += [Paragraph("A guarantee no longer holds if a limit or another bound moves rows.", "warning")]
    title = "Constraints on the decisions taken" if report.whole.context.were_taken else "Constraints"
    yield Passage("constraints", lines, title)
    yield Passage("constraints/detail", _details(constraints, report, room.most_rows // 3))


def _per(figures: ConstraintFigures) -> str:
    return f" per {JOINT.join(figures['per'])}" if figures["per"] else ""


def _line(name: str, figures: ConstraintFigures, report: Report) -> Paragraph:
    is_of_truth, is_on_average = reads_truth(name, report.whole), figures["kept_by"] == "price"
    size, seen = figures["bound"], None
    bound = "a bound" if size is None else f"{side_of(figures)} {shown(size, figures)}"
    if is_of_truth and figures["realized"] is not None:
        where = "on the labelled rows" if report.whole.is_partly_labelled else "by the labels"
        seen = f"{shown(figures['realized'], figures)} {where}"
    if figures["confidence"] is not None:
        promise = f"its guarantee of {bound}{_per(figures)}"
        if seen:
            return _guarantee(f"{name}: {seen}, against {promise}", figures)
        who = "these labels cannot" if report.whole.labelled_rows else "only labels can"
        return Paragraph(f"{name}: {who} check {promise}.")
    parts = [(_standing_by_group if figures["per"] else _standing)(figures, bound, is_of_truth)]
    if figures["met"] is False and is_on_average:
        parts[0] += " (a price keeps it only on average)"
    if earlier := figures["earlier"]:
        parts.append(f"this run used {number(figures['expected'])}, earlier runs {number(earlier)}")
    if seen:
        parts.append(seen)
    if figures["kept_by"] == "solving" and figures["kind"] == "sum" and figures["price"]:
        step = "more" if figures["side"] == "at_most" else "fewer"
        parts.append(f"one {step} would save about {money(figures['price'], report.currency)}")
    is_alarming = figures["met"] is False and not is_on_average
    return Paragraph(f"{name}: {'; '.join(parts)}.", "warning" if is_alarming else "plain")


def _standing(figures: ConstraintFigures, bound: str, is_of_truth: bool) -> str:
    if figures["expected"] is None:
        return f"no row counts, so {bound} holds" if figures["met"] else "not known by the scores"
    if figures["earlier"]:
        return bound if figures["met"] else f"{bound} is not met"
    value = shown(figures["expected"], figures) + (" expected" if is_of_truth else "")
    if figures["bound"] is None:
        return value
    if figures["met"] is False:
        is_hidden = shown(figures["expected"], figures) == shown(figures["bound"], figures)  # by rounding
        return f"{bound} is just missed" if is_hidden else f"{value}, so {bound} is not met"
    if figures["kind"] == "sum" and figures["side"] == "at_most" and not is_of_truth:
        return f"{value} of {number(figures['bound'])} used"
    return f"{value}, against {bound}"


def _standing_by_group(figures: ConstraintFigures, bound: str, is_of_truth: bool) -> str:
    count, binding = figures["group_count"], figures["binding"]
    opening, met = f"{bound}{_per(figures)};", "met by the scores" if is_of_truth else "met"
    if figures["met"] is None:
        return f"{opening} whether it is {met} is not known"
    if not figures["met"]:
        unmet = sum(group["met"] is False for group in (figures["groups"] or {}).values())
        return f"{opening} not {met} in " + (f"{unmet:,} of {count:,}" if unmet else "some")
    text = f"{opening} {met} in all {count:,}" if count and count > 1 else f"{opening} {met}"
    if figures["kept_by"] == "solving" and binding:
        text += ", and loosening would pay" + ("" if binding == count else f" in {binding:,}")
    return text


def _guarantee(text: str, figures: ConstraintFigures) -> Paragraph:
    """It is about the true rate, which the scores' own figure may miss either way."""
    bound, realized, (low, high) = figures["bound"], figures["realized"] or 0, figures["interval"] or (0, 1)
    if bound is None or (realized <= bound if figures["side"] == "at_most" else realized >= bound):
        return Paragraph(f"{text}.")
    if low <= bound <= high:
        return Paragraph(f"{text}; that gap could be chance.")
    return Paragraph(f"{text}, so it is not met.", "warning")


def _details(constraints: Mapping[str, ConstraintFigures], report: Report, most_rows: int) -> Iterator[Block]:
    for name, figures in constraints.items():
        if (price := figures["price"]) and figures["kept_by"] != "solving":
            yield Paragraph(f"The price of {name} is {money(price, report.currency)}.")
        elif price and figures["kind"] == "mean":
            size = _A_TENTH_OF_A_POINT if figures["is_share"] else abs(figures["bound"] or 1) / 100
            words = "0.1 percentage points" if figures["is_share"] else number(size)
            saving = money(price * size * (figures["among"] or 0), report.currency)
            yield Paragraph(f"Loosening {name} by {words} would save up to about {saving}.")
        if reads_truth(name, report.whole) and (interval := figures["interval"]):
            ends = " to ".join(shown(end, figures) for end in interval)
            yield Paragraph(f"By the labels, {name} has a 95% interval of {ends}.")
    if (cost := report.summary["constraints_cost"]) and cost["changed"] and (gap := cost["gap"]) is not None:
        saving = f"more than {money(gap, report.currency)}" if gap else "anything"
        yield Paragraph(f"No other way to keep the bounds is expected to save {saving}.")
    if is_priced(report.whole.setting):
        yield Paragraph("A price steers the decisions, and is no part of any cost shown.", "note")
    for name, figures in constraints.items():
        yield from _group_table(name, figures, reads_truth(name, report.whole), most_rows)


def _group_table(name: str, figures: ConstraintFigures, is_of_truth: bool, most_rows: int) -> Iterator[Block]:
    """Those that miss their bound come first, and then those where more would be worth most."""
    if not (groups := figures["groups"]):
        return
    names, is_guarantee = list(groups), figures["confidence"] is not None
    if len(names) > most_rows:
        names.sort(key=lambda name: (groups[name]["met"] is not False, -(groups[name]["price"] or 0)))
    listed, values = [groups[name] for name in names[:most_rows]], dict[str, list[float | None]]()
    if figures["earlier"]:
        values["Earlier runs"] = [group["earlier"] for group in listed]
        values["This run"] = [group["expected"] for group in listed]
    elif not is_guarantee:
        values["Expected" if is_of_truth else figures["kind"].capitalize()] = [g["expected"] for g in listed]
    if is_of_truth:
        values["Realized"] = [group["realized"] for group in listed]
    values["Bound"] = [group["bound"] for group in listed]
    if figures["is_share"]:
        values = {f"{header}, %": [v and 100 * v for v in each] for header, each in values.items()}
    style = column_style(value for each in values.values() for value in each)
    columns = {header: list(map(style, each)) for header, each in values.items()}
    is_worth = figures["kept_by"] == "solving" and figures["kind"] == "sum"
    columns["Loosening by 1 saves" if is_worth else "Price"] = column(group["price"] for group in listed)
    if figures["met"] is False and not is_guarantee:
        columns["Met"] = [{True: "yes", False: "no", None: DASH}[group["met"]] for group in listed]
    yield table({name + _per(figures): [each or "(empty)" for each in names[:most_rows]]}, columns)
    yield from rest(len(names) - len(listed), "other group")
