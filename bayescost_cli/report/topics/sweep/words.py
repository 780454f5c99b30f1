"""Sweeps in words: of a cost, or of a bound."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bayescost_cli.core.digits import column, column_style, money
from bayescost_cli.core.errors import listed
from bayescost_cli.report.document import Block, Paragraph, Section
from bayescost_cli.report.layout import rest, side_by_side
from bayescost_cli.report.schema import Summary, SweepStep
from bayescost_cli.report.topics.costs.rivals import is_priced
from bayescost_cli.report.topics.sweep.curves import Curves, curves_of, shown_lines

_MOST_STRETCHES = 6


def sections(summary: Summary, most_rows: int) -> Iterator[Section]:
    every = list(curves_of(summary))
    for title, key, is_bound in (
        ("What if a cost is wrong", "sweep", False),
        ("What another bound would buy", "bounds", True),
    ):
        chosen = [curves for curves in every if curves.is_bound == is_bound]
        yield Section(title, [b for curves in chosen for b in _blocks(summary, curves, most_rows)], key)


def value_text(value: float) -> str:
    return f"{value:,.10g}"


def _blocks(summary: Summary, curves: Curves, most_rows: int) -> Iterator[Block]:
    shown = _evenly(len(curves.steps), most_rows)
    steps = [curves.steps[at] for at in shown]
    names = [f"{curves.param} = {value_text(step['value'])}" for step in steps]
    figures = {"Decisions to change": column(step["changed"] for step in steps)}
    if curves.is_bound:
        yield from _purchase(summary, curves)
        figures["Expected total"] = column(step["expected"] for step in steps)
        figures["Expected saving"] = column(step["saving"] for step in steps)
    else:
        figures["Expected loss if they are not"] = column(step["regret"] for step in steps)
    yield from side_by_side("With" if curves.is_bound else "If really", names, list(figures.items()))
    yield from _dashes(summary, curves)
    if curves.lines:
        yield from _realized(summary, curves, shown, names)
    yield from rest(len(curves.steps) - len(shown), "step in between", "steps in between")


def _evenly(count: int, most: int) -> list[int]:
    """Every nth position, and the last."""
    return sorted({*range(0, count, 1 if count <= most else -(-2 * count // most)), count - 1})


def _purchase(summary: Summary, curves: Curves) -> Iterator[Block]:
    if is_priced(summary):
        text = "A priced constraint keeps its price at every step. Sweep a cost file without prices"
        yield Paragraph(f"{text} to see what its bound is worth.", "warning")
    known = [step for step in curves.steps if step["saving"] is not None]
    most = max(step["saving"] or 0 for step in known)
    if most <= 1e-9 * abs(summary["expected"]["total"] or 0):
        if not is_priced(summary):
            yield Paragraph(f"None of these values of {curves.param} is expected to save anything.")
        return
    now = (summary["run"]["params"] or {}).get(curves.param)
    now = now if isinstance(now, int | float) else None
    enough = [step for step in known if (step["saving"] or 0) >= most * (1 - 1e-9)]
    best = min(enough, key=lambda step: abs(step["value"] - (now or 0)))
    instead = "" if now is None else f" instead of {value_text(now)}"
    further = "; going further adds nothing" if len({step["value"] for step in enough}) > 1 else ""
    yield Paragraph(
        f"With {curves.param} = {value_text(best['value'])}{instead}, deciding anew is expected to save "
        f"{money(most, summary['currency'])}{further}."
    )


def _dashes(summary: Summary, curves: Curves) -> Iterator[Block]:
    keys = ("", ".expected") if curves.is_bound else ("", ".regret")
    places = (at for at, step in enumerate(summary["sweep"] or ()) if step["param"] == curves.param)
    reasons = (summary["undefined"].get(f"sweep[{at}]{key}") for at in places for key in keys)
    yield from (Paragraph(f"A dash: {reason}.", "note") for reason in dict.fromkeys(filter(None, reasons)))


def _realized(
    summary: Summary, curves: Curves, shown: Sequence[int], names: Sequence[str]
) -> Iterator[Block]:
    realized, lines = summary["realized"], shown_lines(curves)
    assert realized is not None
    rows = "labelled row" if realized["rows"] < summary["rows"] else "row"
    what = (
        f"The decision curve: net benefit per {rows}"
        if curves.is_benefit
        else f"Realized cost of all {rows}s"
    )
    yield Paragraph(f"{what}, deciding anew at each value:")
    # Treating everybody loses so much at a high threshold that its digits would blur the others'.
    style = column_style(v for line in lines if line.role != "constant" for v in line.values)
    yield from side_by_side(
        "With", names, [(line.name, [style(line.values[at]) for at in shown]) for line in lines]
    )
    if len(lines) > 1 and (leaders := _leaders(curves)):
        yield Paragraph(f"Best on these labels, with no allowance for chance: {leaders}.")
    if not curves.is_bound and (summary["limits"] or summary["constraints"]):
        yield Paragraph("One action for all ignores the limits and constraints.", "note")
    if realized["resampled"]:
        yield Paragraph("These hold for this test set's class shares, not for the deploy priors.", "warning")


def _leaders(curves: Curves) -> str | None:
    """Who does best over which stretch of values, unless that changes too often to tell."""
    sign, best = -1 if curves.is_benefit else 1, list[tuple[SweepStep, tuple[str, ...]]]()
    for at, step in sorted(enumerate(curves.steps), key=lambda pair: pair[1]["value"]):
        costs = [(line, sign * value) for line in curves.lines if (value := line.values[at]) is not None]
        least = min((cost for _, cost in costs), default=0)
        leading = [line for line, cost in costs if cost <= least + 1e-9 * abs(least)]
        # Scores that only match one action for all add nothing to it.
        leading = [line for line in leading if line.role == "constant"] or leading
        best.append((step, tuple(line.name for line in leading)))
    stretches = [(names, [step for step, _ in run]) for names, run in groupby(best, key=lambda pair: pair[1])]
    if len(stretches) > _MOST_STRETCHES:
        return None
    return "; ".join(f"{listed(names, 2)} {_stretch(steps)}" for names, steps in stretches if names)


def _stretch(steps: Sequence[SweepStep]) -> str:
    first, last = (value_text(step["value"]) for step in (steps[0], steps[-1]))
    return f"at {first}" if first == last else f"from {first} to {last}"
