"""The sentences that a report opens with: the answer, and what it rests on."""

from collections.abc import Iterator

from bayescost_cli.core.digits import money, percent
from bayescost_cli.core.errors import counted, listed
from bayescost_cli.report.document import Block, Paragraph
from bayescost_cli.report.schema import Summary, WholeRealized
from bayescost_cli.report.topics.costs.rivals import (
    Measure,
    Rival,
    fair_measure,
    main_rival,
    toughest_baseline,
)
from bayescost_cli.report.topics.counterfactual import words as counterfactual

_MANY_ROWS = 100
_UNEVEN_SHARES = 0.3  # with that many rows, over four standard errors


def headline(summary: Summary) -> Iterator[Block]:
    if not summary["rows"]:
        yield Paragraph("There are no rows to decide.", "lead")
    elif found := summary["counterfactual"]:
        yield from counterfactual.headline(summary, found)
    else:
        yield from _answer(summary)
        yield from (Paragraph(text, "warning") for text in _doubts(summary))
    for count, noun, why in (
        (summary["bad_rows"], "bad row", ""),
        (summary["undecided_rows"], "row", " with no decision"),
        (summary["empty_rows"], "empty row", ""),
    ):
        if count:
            yield Paragraph(f"Not counted: {counted(count, noun)}{why}.", "warning")


def _answer(summary: Summary) -> Iterator[Block]:
    rows, realized, currency = summary["rows"], summary["realized"], summary["currency"]
    measure, expected = fair_measure(summary), summary["expected"]["total"]
    these = "This decision" if rows == 1 else f"These {rows:,} decisions"
    expectation = f"expected to {_cost_or_gain(expected, currency)}"
    if measure == "expected":
        expectation += f"{_comparison(summary, expected, measure)}, if the scores are right"
    if not realized or realized["total"] is None:
        yield Paragraph(f"{these} {'is' if rows == 1 else 'are'} {expectation}.", "lead")
        return
    if realized["rows"] < rows:
        these = f"The {counted(realized['rows'], 'decision')} with a label"
    outcome = f"{these} {_cost_or_gain(realized['total'], currency, past=True)}"
    if measure == "deploy_mean":
        mean = realized["deploy_mean"]
        answer = _cost_or_gain(mean, currency) + _comparison(summary, mean, measure)
        yield Paragraph(f"At the deploy priors, a decision would {answer}.", "lead")
        yield Paragraph(f"{outcome} before reweighting.")
        return
    comparison = _comparison(summary, realized["total"], measure) if measure == "realized" else ""
    yield Paragraph(f"{outcome}{comparison}.", "lead")
    if realized["rows"] < rows:
        yield Paragraph(f"All {rows:,} are {expectation}.")


def _cost_or_gain(total: float | None, currency: str | None, past: bool = False) -> str:
    if total is not None and total < 0:
        return f"{'gained' if past else 'gain'} {money(-total, currency)}"
    return f"cost {money(total, currency)}"


def _comparison(summary: Summary, total: float | None, measure: Measure) -> str:
    rival = main_rival(summary, measure)
    if total is None or rival is None or (other := rival.baseline[measure]) is None:
        return ""
    gap = abs(total - other)
    if gap <= 1e-12 * abs(other):
        return f", the same as {rival.phrase}"
    if total >= 0 and other > 0 and 0.01 <= gap / other < 0.995:
        size = f"{gap / other:.0%} {'less' if total < other else 'more'}"
    else:
        size = f"{money(gap, summary['currency'])} {'better' if total < other else 'worse'}"
    text = f", which is {size} than {rival.phrase}"
    if (saving := rival.saving(measure)) is None:
        return text
    if saving["interval"] is None:
        return f"{text}, but the labels are too few to rule out chance"
    low, high = saving["interval"]
    return f"{text}, but that is within chance" if low <= 0 <= high else text


def _doubts(summary: Summary) -> Iterator[str]:
    if (rival := main_rival(summary, fair_measure(summary))) and (bounds := _holding_back(summary, rival)):
        yield f"That is not like for like: the {bounds} hold these decisions back, but not the alternative."
    if (explored := summary["explore"]) and explored["total"]:
        yield f"Their cost includes {money(explored['total'], summary['currency'])} for exploring."
    yield from _simpler_winner(summary)
    if (realized := summary["realized"]) and realized["total"] is not None:
        yield from _doubts_of_the_labels(summary, realized)


def _simpler_winner(summary: Summary) -> Iterator[str]:
    """Beating --compare is no comfort if a baseline that needs no costs does better, beyond chance."""
    measure = fair_measure(summary)
    if summary["baselines"]["current"] and (rival := toughest_baseline(summary, measure)):
        saving = rival.saving(measure)
        if saving and saving["interval"] and saving["interval"][1] < 0 and not _holding_back(summary, rival):
            yield f"These decisions did worse than simply {rival.phrase}."


def _holding_back(summary: Summary, rival: Rival) -> str | None:
    if summary["constraints_cost"] and summary["constraints_cost"]["changed"]:
        return "constraints"
    constant = summary["baselines"]["best_constant"]
    keeps_limits = rival.baseline is constant and constant["action"] not in (summary["limits"] or ())
    return (
        "limits"
        if summary["limits_cost"] and summary["limits_cost"]["changed"] and not keeps_limits
        else None
    )


def _doubts_of_the_labels(summary: Summary, realized: WholeRealized) -> Iterator[str]:
    defaults, roles = summary["default_labels"], summary["columns"].keys()
    if defaults and roles & {"decided", "compare"} and "observed" not in (summary["run"]["costs"] or {}):
        yield (
            f"Every row without a label counts as {listed(defaults)}, whatever its action. If some actions "
            "hide the outcome, the comparison is wrong: list the others under observed in the cost file."
        )
    if why := summary["undefined"].get("baselines.perfect.realized"):
        yield f"The labels cannot show what other decisions would have cost: {why}."
        return
    if realized["resampled"]:
        yield _resampling(summary)
    decisions = summary["decisions"]
    shares = {a: realized["rows_by_action"][a] / rows for a, rows in decisions.items() if rows >= _MANY_ROWS}
    if shares:
        fewest, most = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        if shares[most] - shares[fewest] > _UNEVEN_SHARES:
            yield (
                f"The realized figures may be biased: {percent(shares[most])} of the rows that got {most} "
                f"have a label, but {percent(shares[fewest])} of those that got {fewest}."
            )


def _resampling(summary: Summary) -> str:
    finding = "The labels' class shares are far from priors.deploy"
    if fair_measure(summary) == "deploy_mean":
        causes = "the default labels and those priors" if summary["default_labels"] else "those priors"
        return f"{finding}, so this is taken for a resampled test set. If it is not one, check {causes}."
    text = f"{finding}, so that holds for this test set only."
    if (realized := summary["realized"]) and (mean := realized["deploy_mean"]) is not None:
        text += f" At those priors, a decision would {_cost_or_gain(mean, summary['currency'])}."
    return text
