"""The challengers in words."""

from collections.abc import Iterator, Sequence

from bayescost_cli.core.digits import DASH, column, money
from bayescost_cli.core.errors import counted, listed, quoted
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.layout import intervals, side_by_side, table
from bayescost_cli.report.paths import spell
from bayescost_cli.report.schema import Calibration, Challenger, Contest, Figures, Mean, Summary
from bayescost_cli.report.topics.costs.rivals import fair_measure, is_priced
from bayescost_cli.report.topics.versus.names import champion_name


def entrants(summary: Summary) -> dict[str, Challenger]:
    return {name: each for name, each in (summary["versus"] or {}).items() if each}


def fair_saving(summary: Summary, challenger: Challenger) -> Mean | None:
    return challenger["deploy_saving"] if fair_measure(summary) == "deploy_mean" else challenger["saving"]


def headline(summary: Summary) -> Iterator[Block]:
    """An experiment's own headline judges the challengers there."""
    if not summary["rows"] or not (contest := summary["contest"]) or summary["counterfactual"]:
        return
    if contest["verdict"] == "unknown":
        yield Paragraph(f"The challengers cannot be ranked: {contest['reason']}.", "lead")
    else:
        yield Paragraph(_outcome(summary, contest), "lead")


def _champion(summary: Summary) -> str:
    scores = summary["columns"].get("scores", ())
    if "decided" in summary["columns"]:
        return "the decisions taken"
    if model := summary["run"]["model"]:
        return f"the champion {quoted(model['file'])}"
    return f"the champion {quoted(scores[0])}" if len(scores) == 1 else "the champion"


def _outcome(summary: Summary, contest: Contest) -> str:
    champion, cheapest, close = _champion(summary), contest["cheapest"], contest["close"]
    rivals = [name for name, each in entrants(summary).items() if each["changed"]]
    if not rivals:
        return (
            f"There is nothing to choose: {listed(entrants(summary), 3)} and {champion} agree on every row."
        )
    if cheapest is None:
        nearest = min(close or rivals, key=lambda name: _lead(summary, name))
        which = "the best challenger, " * (len(rivals) > 1 and not close) + quoted(nearest)
        if contest["verdict"] == "champion":
            return f"The winner is {champion}, at {_gap(summary, nearest)} less than {which}."
        return (
            f"It is too close to call between {champion} and {listed(close, 3)}: "
            f"a lead of {_gap(summary, nearest)} over {which} is within chance."
        )
    name, gap = quoted(cheapest), _gap(summary, cheapest)
    if contest["verdict"] == "challenger":
        return f"The winner is the challenger {name}, at {gap} less than {champion}."
    if cheapest in contest["beat_champion"]:
        return (
            f"The challenger {name} beats {champion} by {gap}, "
            f"but it is too close to call between it and {listed(close, 3)}."
        )
    among = f" for the best of {len(rivals)} challengers" * (len(rivals) > 1)
    text = f"It is too close to call: {name} cost {gap} less than {champion}, which is within chance{among}."
    if better := contest["beat_champion"]:
        text += f" A smaller but surer lead is that of {listed(better, 3)}."
    return text


def _lead(summary: Summary, name: str) -> float:
    saving = fair_saving(summary, entrants(summary)[name])
    return (saving and saving["mean"]) or 0


def _gap(summary: Summary, name: str) -> str:
    if fair_measure(summary) == "deploy_mean":
        return f"{money(abs(_lead(summary, name)), summary['currency'])} a row at the deploy priors"
    saving = entrants(summary)[name]["saving"]
    return money(abs((saving and saving["total"]) or 0), summary["currency"])


def words(summary: Summary) -> Iterator[Block]:
    if versus := entrants(summary):
        yield from _tables(summary, versus)
    for name in (name for name in summary["versus"] or () if name not in versus):
        yield Paragraph(
            f"{quoted(name)} is left out: {summary['undefined'][spell(('versus', name))]}.", "warning"
        )


def _tables(summary: Summary, versus: dict[str, Challenger]) -> Iterator[Block]:
    sides: list[Summary | Challenger] = [summary, *versus.values()]
    first: dict[str, Sequence[str]] = {summary["currency"] or "": [champion_name(summary), *versus]}
    savings = [None, *(fair_saving(summary, each) for each in versus.values())]
    if any(savings):
        is_reweighted = fair_measure(summary) == "deploy_mean"
        costs = [(r := side["realized"]) and r["deploy_mean" if is_reweighted else "total"] for side in sides]
        means = [saving and saving["mean"] for saving in savings]
        figures: dict[str, Sequence[str]] = {
            "Per row at the deploy priors" if is_reweighted else "Realized": column(costs),
            "Extra cost per row": column(means),
            "95% interval": intervals([saving and saving["interval"] for saving in savings], means),
        }
        yield table(first, figures)
    figures = {
        "Rows changed": column([None, *(each["changed"] for each in versus.values())]),
        "Expected": column(side["expected"]["total"] for side in sides),
        "Calibration": [calibration_word(side["calibration"]) for side in sides],
    }
    yield table(first, figures)
    yield Paragraph("Each is expected by its own scores, so a lower figure may be mere confidence.", "note")
    if any(savings) and (realized := summary["realized"]) and realized["rows"] < summary["rows"]:
        yield Paragraph(
            f"Realized costs are of the {counted(realized['rows'], 'labelled row')} only.", "note"
        )
    if is_priced(summary):
        text = "The challengers pay the same prices, which need not keep their use within the bounds."
        yield Paragraph(text, "warning")
    if summary["explore"]:
        yield Paragraph(
            "The champion's figures include its random actions; no challenger has any.", "warning"
        )
    if "decided" in summary["columns"] and (summary["limits"] or summary["constraints"]):
        yield Paragraph(
            "The challengers keep the limits and constraints over all these rows at once.", "note"
        )


def calibration_word(calibration: Calibration | None) -> str:
    """A lone "understated" would be read as being about the risk, which it is not."""
    verdict = calibration["verdict"] if calibration else "unknown"
    return {"unknown": DASH, "consistent": "consistent"}.get(verdict, "miscalibrated")


def extra_costs(summary: Summary, groups: Sequence[Figures]) -> dict[str, list[float | None]] | None:
    """What each challenger would have cost more than the champion in each group, if the labels can tell."""
    names = list(entrants(summary))
    if fair_measure(summary) != "expected":
        return {name: [_extra_cost(group, name) for group in groups] for name in names}
    estimates = {name: [_estimated_extra_cost(group, name) for group in groups] for name in names}
    return estimates if any(set(line) != {None} for line in estimates.values()) else None


def _extra_cost(group: Figures, name: str) -> float | None:
    challenger = (group["versus"] or {}).get(name)
    return challenger["saving"]["total"] if challenger and challenger["saving"] else None


def _estimated_extra_cost(group: Figures, name: str) -> float | None:
    challenger = (group["counterfactual"]["versus"] or {}).get(name) if group["counterfactual"] else None
    return challenger["rule_saves"]["total"] if challenger and challenger["rule_saves"] else None


def changed_rows(summary: Summary, groups: Sequence[Figures]) -> dict[str, list[float | None]]:
    each = {name: [(group["versus"] or {}).get(name) for group in groups] for name in entrants(summary)}
    return {name: [found["changed"] if found else None for found in line] for name, line in each.items()}


def group_table(
    summary: Summary, by: str, names: Sequence[str], groups: Sequence[Figures]
) -> Iterator[Block]:
    if not entrants(summary):
        return
    if figures := extra_costs(summary, groups):
        where = " in this test set" * (fair_measure(summary) == "deploy_mean")
        where += " than the rule, by estimate" * bool(summary["counterfactual"])
        yield Paragraph(f"What each challenger would have cost more{where}; below 0, it was cheaper:")
    else:
        figures = changed_rows(summary, groups)
        yield Paragraph("The rows that each challenger would decide otherwise:")
    yield from side_by_side(by, names, [(name, column(line)) for name, line in figures.items()])
