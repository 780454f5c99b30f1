"""The sentences that a report opens with. They go by the sample's one measure."""

from collections.abc import Iterator

import numpy as np

from bayescost_cli.core.digits import money, percent
from bayescost_cli.core.errors import counted, listed
from bayescost_cli.report.document import Paragraph, cost_or_gain
from bayescost_cli.report.topic import Report
from bayescost_cli.report.topics.costs.rivals import Rival, compared, simple_rivals
from bayescost_cli.rule.posteriors import SUM_TOLERANCE

_MANY_ROWS = 100
_UNEVEN_SHARES = 0.3  # with that many rows, over four standard errors


def headline(report: Report) -> Iterator[Paragraph]:
    lead, *others = _answer(report)
    yield Paragraph(lead, "lead")
    yield from map(Paragraph, others)
    yield from (Paragraph(text, "warning") for text in (*_second_rival(report), *_caveats(report)))


def _answer(report: Report) -> Iterator[str]:
    summary, whole = report
    realized, expected, currency = summary["realized"], summary["expected"], summary["currency"]
    comparison = _comparison(report)
    if whole.goes_by_evidence:
        what = "The Bayes risk" if _is_bayes_risk(report) else "Over all these results, the expected cost"
        yield f"{what} is {money(expected['mean'], currency)}{comparison}."
        return
    source = "scores" if summary["classes"] else "forecasts"
    if not realized or realized["total"] is None:
        these = f"{_these(report, whole.rows)} {'is' if whole.rows == 1 else 'are'} expected to"
        yield f"{these} {cost_or_gain(expected['total'], currency)}{comparison}, if the {source} are right."
        return
    these = _these(report, whole.labelled_rows)
    outcome = f"{these} {cost_or_gain(realized['total'], currency, past=True)}"
    if whole.measure == "deploy_mean":
        each = cost_or_gain(realized["deploy_mean"], currency)
        reweighted = f"With the classes as common as priors.deploy says, a decision would {each}{comparison}."
        if whole.context.is_resampled:
            yield from (reweighted, f"{outcome} in this test set.")
        else:
            yield from (f"{outcome}.", reweighted)
        return
    if whole.biased and whole.is_partly_labelled:
        yield _with_hidden_outcomes(report, realized["total"])
    yield f"{outcome}{comparison}." if whole.measure == "realized" else f"{outcome}."
    if whole.is_partly_labelled and expected["total"] is not None:
        whole_input = f"all {whole.rows:,} would {cost_or_gain(expected['total'], currency)}"
        yield f"By the {source} alone, {whole_input}{'' if whole.measure == 'realized' else comparison}."


def _these(report: Report, rows: int) -> str:
    whole = report.whole
    taken = " taken" if whole.context.were_taken else ""
    if rows < whole.rows:
        return f"The {counted(rows, 'labelled decision')}{taken}"
    if rows == 1:
        return "This decision"
    return f"{'The' if taken else 'These'} {rows:,} decisions{taken}"


def _is_bayes_risk(report: Report) -> bool:
    """It takes the plain rule, on all the possible outcomes: then the posteriors average to the priors."""
    summary, whole = report
    shares, is_bounded = whole.sums.get("cells_expected_weight"), summary["limits"] or summary["constraints"]
    if is_bounded or summary["explore"] or whole.context.were_taken or whole.context.deploy is None:
        return False
    if shares is None:
        return False
    return np.allclose(shares.sum(axis=1) / shares.sum(), whole.context.deploy, rtol=2 * SUM_TOLERANCE)


def _with_hidden_outcomes(report: Report, seen: float) -> str:
    summary, whole = report
    these, hidden = _these(report, whole.rows).lower(), f"{whole.rows - whole.labelled_rows:,}"
    expected, of_labelled = summary["expected"]["total"], whole.sums.get("labelled_expected")
    if expected is None or of_labelled is None:
        return f"What {these} cost is not known, for want of a label on {hidden} of them."
    outcome = cost_or_gain(seen + expected - float(of_labelled), summary["currency"], past=True)
    return f"In all, {these} {outcome}, if the scores are right about the {hidden} without a label."


def _toughest(report: Report) -> Rival | None:
    measure = report.whole.measure
    fair = [r for r in simple_rivals(report) if r.keeps_bounds and r.baseline[measure] is not None]
    return min(fair, key=lambda rival: rival.baseline[measure] or 0, default=None)


def _second_rival(report: Report) -> Iterator[str]:
    """With --compare, give the comparison that the first sentence left out, if it matters."""
    named, toughest, whole = compared(report), _toughest(report), report.whole
    if named and not named.keeps_bounds and (gap := _gap(report, named)):
        they = "The labelled ones" if whole.is_partly_labelled else "They"
        opening = {
            "expected": f"They are expected to {report.noun}",
            "realized": f"{they} {'gained' if report.sign < 0 else 'cost'}",
            "deploy_mean": f"At priors.deploy, a decision would {report.noun}",
        }
        yield f"{opening[whole.measure]} {gap}. Those need not keep the bounds."
    elif named and toughest and (saving := toughest.saving(whole.measure)):
        _, most = saving["interval"] or (0, 0)
        if most < 0:
            yield f"These decisions did worse than simply {toughest.phrase}."


def _comparison(report: Report) -> str:
    """Of the rivals that keep the bounds, take the one that the user named, or else the toughest."""
    named = compared(report)
    rival = named if named and named.keeps_bounds else _toughest(report)
    if rival is None or (gap := _gap(report, rival)) is None:
        return ""
    # Against doing nothing, the gap would only repeat the gain.
    if report.sign < 0 and rival.baseline[report.whole.measure] == 0 and rival != named:
        return _chance(report, rival)
    return f", which is {gap}"


def _gap(report: Report, rival: Rival) -> str | None:
    """More is more of what the sentence speaks of, a cost or a gain."""
    whole = report.whole
    ours, theirs = report.signed([report.own_cost, rival.baseline[whole.measure]])
    if ours is None or theirs is None:
        return None
    if (gap := abs(ours - theirs)) <= 1e-12 * abs(theirs):
        return f"the same as {rival.phrase}"
    if 0.01 * theirs <= gap < 0.995 * theirs:
        size = f"{gap / theirs:.0%}"
    else:
        size = money(gap / float(whole.sums["weight"]) if whole.goes_by_evidence else gap, report.currency)
    return f"{size} {'more' if ours > theirs else 'less'} than {rival.phrase}{_chance(report, rival)}"


def _chance(report: Report, rival: Rival) -> str:
    if (saving := rival.saving(report.whole.measure)) is None:
        return ""
    if saving["interval"] is None:
        return ", but the labels are too few to rule out chance"
    low, high = saving["interval"]
    return ", but that could be chance" if low <= 0 <= high else ""


def _caveats(report: Report) -> Iterator[str]:
    summary, whole = report
    if not (realized := summary["realized"]) or realized["total"] is None:
        return
    defaults, roles = summary["default_labels"], summary["columns"].keys()
    if defaults and roles & {"decided", "compare"} and "observed" not in report.whole.cost_file:
        yield (
            f"Every row without a label counts as {listed(defaults)}, whatever its action. If some actions "
            "hide the outcome, the comparison is wrong: list the others under observed in the cost file."
        )
    if whole.biased:
        yield f"The labels cannot show what other decisions would have cost: {whole.biased}."
        return
    if whole.context.is_resampled:
        causes = "the default labels and those priors" if defaults else "those priors"
        result = f"this is taken for a resampled test set. If it is not one, check {causes}"
        if whole.measure != "deploy_mean":
            result = "that holds for this test set only"
        yield f"The labels' class shares are far from priors.deploy, so {result}."
    counts = summary["decisions"].items()
    shares = sorted((realized["rows_by_action"][a] / rows, a) for a, rows in counts if rows >= _MANY_ROWS)
    if shares and shares[-1][0] - shares[0][0] > _UNEVEN_SHARES:
        fewest, *_, most = (f"{percent(share)} of the rows that got {action}" for share, action in shares)
        yield f"The labelled rows may not be typical: {most} have a label, but {fewest}."
