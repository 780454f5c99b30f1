"""The summary as sentences and tables, in the order that people ask for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from bayescost_cli.errors import counted, listed
from bayescost_cli.report.digits import DASH, column, column_style, money, number, percent
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable
from bayescost_cli.report.headline import headline
from bayescost_cli.report.schema import Amount, Baseline, Figures, Interval, Summary
from bayescost_cli.tables.periods import JOINT

Item = TypeVar("Item")

_WIDEST_CONFUSION = 8
_LONGEST_UNSORTED = 20
_FIGURE_NAMES = {
    "expected.mean": "mean",
    "expected.interval": "expected interval",
    "realized.total": "realized cost",
    "realized.interval": "realized intervals",
    "realized.normalized": "normalized cost",
    "realized.deploy_mean": "mean at the deploy priors",
    "baselines.perfect.realized": "realized baselines",
}


def sections_of(summary: Summary, most_rows: int, is_stored: bool = False) -> list[Section]:
    """A stored report is read later, so it also repeats the warnings and says what made it."""
    warnings = [Paragraph(f"Warning: {text}.", "warning") for text in summary["warnings"] if is_stored]
    sections = [Section(None, [*headline(summary), *warnings], "answer")]
    if summary["rows"]:
        by = JOINT.join(summary["columns"].get("by", ()))
        sections += [
            Section("Cost", list(_costs(summary)), "costs"),
            Section("Decisions", list(_decisions(summary, most_rows)), "decisions"),
            Section("Decisions by true class", list(_confusion(summary)), "confusion"),
            Section("Limits", list(_limits(summary)), "limits"),
            Section("Where the cost comes from", list(_cells(summary, most_rows // 3)), "cells"),
            Section("What if a cost is wrong", list(_sweep(summary)), "sweep"),
            Section("Priors", list(_priors(summary, most_rows)), "priors"),
            Section(f"By {by}", list(_groups(summary, by, most_rows)), "groups"),
        ]
    sections.append(Section("What was read", list(_sources(summary, is_stored)), "sources"))
    return [section for section in sections if section.blocks]


def baseline_names(summary: Summary) -> Iterator[tuple[str, Baseline]]:
    baselines = summary["baselines"]
    if baselines["current"]:
        yield "Current decisions", baselines["current"]
    yield "Likeliest class", baselines["most_probable"]
    yield f"Always {baselines['best_constant']['action']}", baselines["best_constant"]
    yield "Perfect foresight", baselines["perfect"]


def _table(name_columns: dict[str, Sequence[str]], figures: dict[str, Sequence[str]]) -> TextTable:
    """A column of dashes says nothing, so it goes."""
    columns = [*name_columns.items(), *((h, cells) for h, cells in figures.items() if set(cells) - {DASH})]
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return TextTable([header for header, _ in columns], rows, len(name_columns))


def _intervals(intervals: Sequence[Interval | None], means: Sequence[float | None] = ()) -> list[str]:
    style = column_style([*means, *(end for interval in intervals for end in interval or ())])
    return [f"{style(interval[0])} to {style(interval[1])}" if interval else DASH for interval in intervals]


def _rest(count: int, noun: str, plural: str | None = None) -> Iterator[Block]:
    if count > 0:
        yield Paragraph(f"Not shown: {counted(count, noun, plural)}. JSON and CSV reports list them.", "note")


def _costs(summary: Summary) -> Iterator[Block]:
    realized = summary["realized"]
    names, baselines = zip(*baseline_names(summary), strict=True)
    savings = [None, *(baseline["saving"] for baseline in baselines[:-1]), None]  # nothing beats foresight
    is_partial = realized is not None and 0 < realized["rows"] < summary["rows"]
    means = [saving and saving["mean"] for saving in savings]
    figures: dict[str, Sequence[str]] = {
        "Expected": column([summary["expected"]["total"], *(b["expected"] for b in baselines)]),
        "Realized*" if is_partial else "Realized": column(
            [realized and realized["total"], *(b["realized"] for b in baselines)]
        ),
        "Saving per row": column(means),
        "95% interval": _intervals([saving and saving["interval"] for saving in savings], means),
    }
    yield _table({summary["currency"] or "": ["These decisions", *names]}, figures)
    if realized and is_partial:
        yield Paragraph(f"* Of the {counted(realized['rows'], 'labelled row')} only.", "note")
    for kind, amount in (("Expected", summary["expected"]), ("Realized", realized)):
        if amount and amount["mean"] is not None:
            yield Paragraph(f"{kind} cost per row: {_mean(amount, summary['currency'])}.")
    if realized and realized["deploy_mean"] is not None:
        yield Paragraph(
            f"Realized at the deploy priors: {money(realized['deploy_mean'], summary['currency'])}."
        )
    if realized and realized["normalized"] is not None:
        normalized = f"{realized['normalized']:z.3f}"
        yield Paragraph(
            f"Normalized cost: {normalized} (0 is perfect, 1 is no better than one action for all)."
        )
    missing = defaultdict[str, list[str]](list)
    for path, name in _FIGURE_NAMES.items():
        if path in summary["undefined"] and (realized or path.startswith("expected")):
            missing[summary["undefined"][path]].append(name)
    for reason, lacking in missing.items():
        yield Paragraph(f"No {' or '.join(lacking[:2])} ({reason}).", "note")


def _mean(amount: Amount, currency: str | None) -> str:
    mean, interval = amount["mean"], amount["interval"]
    words = [column_style([mean, *(interval or ())])(mean), currency]
    if interval:
        words.append(f"(95% interval {_intervals([interval], [mean])[0]})")
    return " ".join(filter(None, words))


def _decisions(summary: Summary, most_rows: int) -> Iterator[Block]:
    decisions, realized = summary["decisions"], summary["realized"]
    actions = _largest(list(decisions), list(decisions.values()), most_rows)
    figures: dict[str, Sequence[str]] = {
        "Rows": column(decisions[action] for action in actions),
        "Share": [percent(decisions[action] / summary["rows"]) for action in actions],
    }
    if realized and realized["rows"] < summary["rows"]:
        figures["Labelled"] = column(realized["rows_by_action"][action] for action in actions)
    yield _table({"Action": actions}, figures)
    yield from _rest(len(decisions) - len(actions), "rarer action")


def _confusion(summary: Summary) -> Iterator[Block]:
    realized = summary["realized"]
    is_small = len(summary["actions"]) <= _WIDEST_CONFUSION and len(summary["classes"]) <= _LONGEST_UNSORTED
    if realized and realized["rows"] and is_small:
        confusion = realized["confusion"]
        style = column_style(weight for row in confusion.values() for weight in row.values())
        rows = [[truth, *map(style, row.values())] for truth, row in confusion.items()]
        yield TextTable(["Truth", *summary["actions"]], rows)


def _largest(items: Sequence[Item], sizes: Sequence[float], most: int) -> list[Item]:
    """A short list stays in its own order; a long one has the largest first."""
    order = list(range(len(items)))
    if len(items) > min(most, _LONGEST_UNSORTED):
        order.sort(key=lambda index: -sizes[index])
    return [items[index] for index in order[:most]]


def _limits(summary: Summary) -> Iterator[Block]:
    limits, cost, currency = summary["limits"], summary["limits_cost"], summary["currency"]
    if not limits or not cost:
        return
    for action, limit in limits.items():
        use = f"{action}: {limit['used']:,} of {limit['limit']:,} used"
        if limit["price"] is None:
            yield Paragraph(f"{use}.")
        else:
            saving = money(limit["price"], currency) if limit["price"] else "nothing"
            yield Paragraph(f"{use}; one more {action} would save {saving}.")
    if cost["changed"]:
        moved = f"The limits move {counted(cost['changed'], 'row')} to another action"
        yield Paragraph(f"{moved}, at an expected cost of {money(cost['total'], currency)} in all.")
    else:
        yield Paragraph("The limits change no decision.")
    yield Paragraph("The baselines ignore the limits.", "note")
    if summary["columns"].keys() & {"weight", "evidence"}:
        yield Paragraph("Slots are shared out and priced without the weights, which the totals use.", "note")


def _cells(summary: Summary, most_rows: int) -> Iterator[Block]:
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
        yield _table({"Truth": [c["truth"] for c in shown], "Action": [c["action"] for c in shown]}, figures)
    if len(cells) > len(shown):
        rest = 1 - sum(abs(cell["share"] or 0) for cell in shown)
        yield Paragraph(f"Smaller cells make up the other {percent(rest)}.", "note")


def _sweep(summary: Summary) -> Iterator[Block]:
    if steps := summary["sweep"]:
        names: dict[str, Sequence[str]] = {
            "If really": [f"{step['param']} = {step['value']:,.10g}" for step in steps]
        }
        figures: dict[str, Sequence[str]] = {
            "Decisions to change": column(step["changed"] for step in steps),
            "Loss if they are not": column(step["regret"] for step in steps),
        }
        yield TextTable([*names, *figures], list(zip(*names.values(), *figures.values(), strict=True)))
        if any(step["regret"] is None for step in steps):
            yield Paragraph(
                "A dash: that value leaves a cost undefined, or rules today's decisions out.", "note"
            )


def _priors(summary: Summary, most_rows: int) -> Iterator[Block]:
    if priors := summary["priors"]:
        deploy, train = priors["deploy"], priors["train"] or {}
        classes = _largest(list(deploy), list(deploy.values()), most_rows)
        figures: dict[str, Sequence[str]] = {
            "In training": [percent(train.get(name)) for name in classes],
            "Estimated now" if priors["estimated"] else "Now": [percent(deploy[name]) for name in classes],
        }
        yield _table({"Class": classes}, figures)
        yield from _rest(len(deploy) - len(classes), "rarer class", "rarer classes")
        if priors["converged"] is False:
            yield Paragraph("The estimate did not converge.", "warning")


def _groups(summary: Summary, by: str, most_rows: int) -> Iterator[Block]:
    if not (groups := summary["groups"]):
        return

    def realized(group: Figures) -> Amount:
        return group["realized"] or {"total": None, "mean": None, "interval": None}

    totals = [realized(group)["total"] or group["expected"]["total"] or 0 for group in groups.values()]
    names = _largest(list(groups), [abs(total) for total in totals], most_rows)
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
    yield _table({by: [name or "(empty)" for name in names]}, figures)
    yield from _rest(len(groups) - len(names), "group with a smaller total", "groups with smaller totals")
    if any(DASH in cells and set(cells) != {DASH} for cells in figures.values()):
        yield Paragraph("A dash marks a group with too few labels, or too few of some class.", "note")


def _sources(summary: Summary, is_stored: bool) -> Iterator[Block]:
    run, worst = summary["run"], summary["worst_cell"]
    read = [f"{role} {listed(names, 6)}" for role, names in summary["columns"].items()]
    yield Paragraph(f"Columns: {'; '.join(read)}.")
    cost = money(worst["cost"], summary["currency"])
    if worst["formula"]:
        cost = (
            worst["formula"] if worst["cost"] is None else f"{cost} on average (formula: {worst['formula']})"
        )
    yield Paragraph(
        f"Worst cell: deciding {worst['action']} when the truth is {worst['truth']} costs {cost}."
    )
    if labels := summary["labels"]:
        yield Paragraph(f"Labels file: {labels['matched']:,} matched, {labels['unmatched']:,} unmatched.")
    if merged := summary["merged"]:
        yield Paragraph(f"Merged from {counted(len(merged['reports']), 'report')}.")
        yield from (Paragraph(f"{note}.", "warning") for note in merged["notes"])
    if is_stored:
        yield Paragraph(f"Input: {listed(run['inputs'], 6)}.")
        if params := run["params"]:
            values = (f"{name} = {v if isinstance(v, str) else number(v)}" for name, v in params.items())
            yield Paragraph(f"Params: {', '.join(values)}.")
        if model := run["model"]:
            yield Paragraph(f"Model: {model['file']} (SHA-256 {model['sha256'][:12]}).")
        if run["version"]:
            yield Paragraph(f"Made by bayescost {run['version']}.", "note")
