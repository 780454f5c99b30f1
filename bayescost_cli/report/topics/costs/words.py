"""The sentences that a report opens with, and the table of costs. Both go by the sample's one measure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.digits import DASH, column, column_style, money, percent
from bayescost_cli.core.errors import counted, listed
from bayescost_cli.report.document import Block, Paragraph, intervals, table
from bayescost_cli.report.sample import Context, Measure
from bayescost_cli.report.schema import Amount, Mean, Summary
from bayescost_cli.report.topic import Passage, Report, Room
from bayescost_cli.report.topics.costs.figures import Baseline, Realized
from bayescost_cli.rule.posteriors import SUM_TOLERANCE

_MANY_ROWS = 100
_UNEVEN_SHARES = 0.3  # with that many rows, over four standard errors
_FIGURE_NAMES = {
    "expected.mean": "mean",
    "expected.interval": "expected interval",
    "realized.total": "realized cost",
    "realized.interval": "realized intervals",
    "realized.normalized": "normalized cost",
    "realized.deploy_mean": "mean at the deploy priors",
}


class Rival(NamedTuple):
    name: str  # in a table
    phrase: str  # in a sentence
    baseline: Baseline

    def saving(self, measure: Measure) -> Mean | None:
        if measure == "expected":
            return None
        return self.baseline["saving"] if measure == "realized" else self.baseline["deploy_saving"]


def rivals(summary: Summary) -> Iterator[Rival]:
    baselines, action = summary["baselines"], summary["baselines"]["best_constant"]["action"]
    if baselines["current"]:
        phrase = f"the current decisions in {listed(summary['columns']['compare'], 2)}"
        yield Rival("Current decisions", phrase, baselines["current"])
    if summary["classes"]:
        yield Rival("Likeliest class", "choosing the likeliest class", baselines["most_probable"])
    else:
        yield Rival("The mean alone", "acting as if the mean were certain", baselines["most_probable"])
    yield Rival(f"Always {action}", f"always choosing {action}", baselines["best_constant"])
    yield Rival("Perfect foresight", "perfect foresight", baselines["perfect"])


def _main_rival(report: Report) -> Rival | None:
    """The one that the user named, or else the toughest."""
    return (
        next(rivals(report.summary)) if report.summary["baselines"]["current"] else _toughest_baseline(report)
    )


def _toughest_baseline(report: Report) -> Rival | None:
    measure, (*_, likeliest, constant, _) = report.whole.measure, rivals(report.summary)
    known = [rival for rival in (likeliest, constant) if rival.baseline[measure] is not None]
    return min(known, key=lambda rival: rival.baseline[measure] or 0, default=None)


def passages(report: Report, _: Room) -> Iterator[Passage]:
    yield Passage("answer/costs", _headline(report))
    if not (report.summary["counterfactual"] and report.whole.context.no_scores):
        yield Passage("costs", _cost_section(report), "Cost")


def _headline(report: Report) -> Iterator[Block]:
    if not report.whole.rows:
        yield Paragraph("There are no rows to decide.", "lead")
    elif not report.summary["counterfactual"]:  # an experiment has a headline of its own
        yield from _answer(report)
        yield from (Paragraph(text, "warning") for text in _caveats(report))


def _answer(report: Report) -> Iterator[Block]:
    summary, whole = report
    realized, expected, currency = summary["realized"], summary["expected"]["total"], summary["currency"]
    these = "This decision" if whole.rows == 1 else f"These {whole.rows:,} decisions"
    if whole.context.rows_are_outcomes and whole.measure == "expected":
        mean = summary["expected"]["mean"]
        what = "The Bayes risk" if _is_bayes_risk(report) else "Weighted by evidence, the mean expected cost"
        comparison = _comparison(report, expected, float(whole.sums["weight"]))
        yield Paragraph(f"{what} is {money(mean, currency)}{comparison}.", "lead")
        return
    expectation = f"expected to {_cost_or_gain(expected, currency)}"
    if whole.measure == "expected":
        expectation += f"{_comparison(report, expected)}, if the scores are right"
    if not realized or realized["total"] is None:
        yield Paragraph(f"{these} {'is' if whole.rows == 1 else 'are'} {expectation}.", "lead")
        return
    if whole.is_partly_labelled:
        these = f"The {counted(whole.labelled_rows, 'decision')} with a label"
    outcome = f"{these} {_cost_or_gain(realized['total'], currency, past=True)}"
    if whole.measure == "deploy_mean":
        answer = _cost_or_gain(realized["deploy_mean"], currency) + _comparison(
            report, realized["deploy_mean"]
        )
        reweighted = f"At the deploy priors, a decision would {answer}."
        is_resampled = whole.context.is_resampled
        yield Paragraph(reweighted if is_resampled else f"{outcome}.", "lead")
        yield Paragraph(f"{outcome} before reweighting." if is_resampled else reweighted)
        return
    comparison = _comparison(report, realized["total"]) if whole.measure == "realized" else ""
    if whole.biased and whole.is_partly_labelled:
        yield Paragraph(_with_hidden_outcomes(report, realized["total"]), "lead")
        yield Paragraph(f"{outcome}.")
    else:
        yield Paragraph(f"{outcome}{comparison}.", "lead")
    if whole.is_partly_labelled:
        yield Paragraph(f"All {whole.rows:,} are {expectation}.")


def _is_bayes_risk(report: Report) -> bool:
    """It takes the plain rule, on all the possible outcomes: then the posteriors average to the priors."""
    summary, whole = report
    shares, is_bounded = whole.sums.get("cells_expected_weight"), summary["limits"] or summary["constraints"]
    if is_bounded or summary["explore"] or whole.context.were_taken or whole.context.deploy is None:
        return False
    if shares is None or not shares.any():
        return False
    return np.allclose(shares.sum(axis=1) / shares.sum(), whole.context.deploy, rtol=2 * SUM_TOLERANCE)


def _with_hidden_outcomes(report: Report, seen: float) -> str:
    summary, whole = report
    these, hidden = f"these {whole.rows:,} decisions", f"{whole.rows - whole.labelled_rows:,}"
    expected, of_labelled = summary["expected"]["total"], whole.sums.get("labelled_expected")
    if expected is None or of_labelled is None:
        return f"What {these} cost is not known, for want of a label on {hidden} of them."
    outcome = _cost_or_gain(seen + expected - float(of_labelled), summary["currency"], past=True)
    return f"In all, {these} {outcome}, if the scores are right about the {hidden} without a label."


def _cost_or_gain(total: float | None, currency: str | None, past: bool = False) -> str:
    if total is not None and total < 0:
        return f"{'gained' if past else 'gain'} {money(-total, currency)}"
    return f"cost {money(total, currency)}"


def _comparison(report: Report, total: float | None, per: float = 1) -> str:
    rival, measure = _main_rival(report), report.whole.measure
    if total is None or rival is None or (other := rival.baseline[measure]) is None:
        return ""
    gap = abs(total - other)
    if gap <= 1e-12 * abs(other):
        return f", the same as {rival.phrase}"
    if total >= 0 and other > 0 and 0.01 <= gap / other < 0.995:
        size = f"{gap / other:.0%} {'less' if total < other else 'more'}"
    else:
        size = f"{money(gap / per, report.summary['currency'])} {'better' if total < other else 'worse'}"
    text = f", which is {size} than {rival.phrase}"
    if (saving := rival.saving(measure)) is None:
        return text
    if saving["interval"] is None:
        return f"{text}, but the labels are too few to rule out chance"
    low, high = saving["interval"]
    return f"{text}, but that is within chance" if low <= 0 <= high else text


def _caveats(report: Report) -> Iterator[str]:
    summary, whole = report
    if (rival := _main_rival(report)) and (bounds := _holding_back(report, rival)):
        yield f"That is not like for like: the {bounds} hold these decisions back, but not the alternative."
    if (explored := summary["explore"]) and explored["total"]:
        yield f"Their cost includes {money(explored['total'], summary['currency'])} for exploring."
    # Beating --compare is no comfort if a baseline that needs no costs does better, beyond chance.
    if summary["baselines"]["current"] and (rival := _toughest_baseline(report)):
        saving = rival.saving(whole.measure)
        if saving and saving["interval"] and saving["interval"][1] < 0 and not _holding_back(report, rival):
            yield f"These decisions did worse than simply {rival.phrase}."
    if (realized := summary["realized"]) and realized["total"] is not None:
        yield from _caveats_of_the_labels(report, realized)


def _holding_back(report: Report, rival: Rival) -> str | None:
    summary, whole = report
    current = whole.by_action("current_decisions") if "current_decisions" in whole.sums else None
    if rival.baseline is not summary["baselines"]["current"]:
        current = None
    if current == summary["decisions"] and rival.baseline["expected"] == summary["expected"]["total"]:
        return None
    if summary["constraints_cost"] and summary["constraints_cost"]["changed"]:
        return "constraints"
    if current and all(
        current[action] <= each["limit"] for action, each in (summary["limits"] or {}).items()
    ):
        return None
    constant = summary["baselines"]["best_constant"]
    if rival.baseline is constant and constant["action"] not in (summary["limits"] or ()):
        return None
    return "limits" if summary["limits_cost"] and summary["limits_cost"]["changed"] else None


def _caveats_of_the_labels(report: Report, realized: Realized) -> Iterator[str]:
    summary, whole = report
    defaults, roles = summary["default_labels"], summary["columns"].keys()
    if defaults and roles & {"decided", "compare"} and "observed" not in (summary["run"]["costs"] or {}):
        yield (
            f"Every row without a label counts as {listed(defaults)}, whatever its action. If some actions "
            "hide the outcome, the comparison is wrong: list the others under observed in the cost file."
        )
    if whole.biased:
        yield f"The labels cannot show what other decisions would have cost: {whole.biased}."
        return
    if whole.context.is_resampled:
        yield _resampling(report, realized["deploy_mean"])
    decisions = summary["decisions"]
    shares = {a: realized["rows_by_action"][a] / rows for a, rows in decisions.items() if rows >= _MANY_ROWS}
    if shares:
        fewest, most = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        if shares[most] - shares[fewest] > _UNEVEN_SHARES:
            yield (
                f"The realized figures may be biased: {percent(shares[most])} of the rows that got {most} "
                f"have a label, but {percent(shares[fewest])} of those that got {fewest}."
            )


def _resampling(report: Report, deploy_mean: float | None) -> str:
    finding = "The labels' class shares are far from priors.deploy"
    if report.whole.measure == "deploy_mean":
        causes = "the default labels and those priors" if report.summary["default_labels"] else "those priors"
        return f"{finding}, so this is taken for a resampled test set. If it is not one, check {causes}."
    text = f"{finding}, so that holds for this test set only."
    if deploy_mean is not None:
        text += (
            f" At those priors, a decision would {_cost_or_gain(deploy_mean, report.summary['currency'])}."
        )
    return text


def _cost_section(report: Report) -> Iterator[Block]:
    summary, whole = report
    realized, others = summary["realized"], list(rivals(summary))
    savings = [None, *(rival.saving(whole.measure) for rival in others[:-1]), None]  # nothing beats foresight
    means = [saving and saving["mean"] for saving in savings]

    def costs(ours: float | None, measure: Measure) -> list[str]:
        return column([ours, *(rival.baseline[measure] for rival in others)])

    if realized and whole.measure == "deploy_mean":
        figures = {"Per row at the deploy priors": costs(realized["deploy_mean"], "deploy_mean")}
    elif whole.context.rows_are_outcomes and whole.measure == "expected":
        totals = [summary["expected"]["total"], *(rival.baseline["expected"] for rival in others)]
        figures = {"Risk": column(total and total / float(whole.sums["weight"]) for total in totals)}
    else:
        header = "Realized*" if whole.labelled_rows and whole.is_partly_labelled else "Realized"
        figures = {
            "Expected": costs(summary["expected"]["total"], "expected"),
            header: costs(realized and realized["total"], "realized"),
        }
    figures["Saving per row"] = column(means)
    figures["95% interval"] = intervals([saving and saving["interval"] for saving in savings], means)
    full = table({summary["currency"] or "": ["These decisions", *(rival.name for rival in others)]}, figures)
    yield replace(full, rows=[row for row in full.rows if set(row[1:]) != {DASH}])
    if "Realized*" in figures:
        yield Paragraph(f"* Of the {counted(whole.labelled_rows, 'labelled row')} only.", "note")
    yield from (Paragraph(text, "note") for text in _assumptions(summary, whole.context))
    yield from map(Paragraph, _per_row(report))
    yield from _gaps(summary)


def _assumptions(summary: Summary, context: Context) -> Iterator[str]:
    if context.were_taken and not context.no_foresight:
        yield "The baselines assume that an action does not change the outcome. If it does, they are wrong."
    action = summary["baselines"]["best_constant"]["action"]
    if action in (summary["run"]["costs"] or {}).get("allow", ()):
        yield f"Under Always {action}, a row that may not get {action} takes its first open action."
    if "weight" in summary["columns"]:
        yield "Totals are weighted, and a figure per row is per unit of weight."


def _per_row(report: Report) -> Iterator[str]:
    summary, whole = report
    realized, currency, is_resampled = summary["realized"], summary["currency"], whole.context.is_resampled
    where = " in this test set" if is_resampled else ""
    if summary["expected"]["mean"] is not None and not is_resampled:
        yield f"Expected cost per row: {_mean(summary['expected'], currency)}."
    if not realized:
        return
    if realized["mean"] is not None:
        which = "labelled row" if whole.is_partly_labelled else "row"
        yield f"Realized cost per {which}{where}: {_mean(realized, currency)}."
    if realized["deploy_mean"] is not None and whole.measure != "deploy_mean":
        yield f"Realized at the deploy priors: {money(realized['deploy_mean'], currency)}."
    if realized["normalized"] is not None:
        scale = "0 is perfect, 1 is no better than one action for all"
        yield f"Normalized cost{where}: {realized['normalized']:z.3f} ({scale})."


def _gaps(summary: Summary) -> Iterator[Block]:
    missing = defaultdict[str, list[str]](list)
    for path, name in _FIGURE_NAMES.items():
        if path in summary["undefined"] and (summary["realized"] or path.startswith("expected")):
            missing[summary["undefined"][path]].append(name)
    for reason, lacking in missing.items():
        yield Paragraph(f"No {' or '.join(lacking[:2])} ({reason}).", "note")


def _mean(amount: Amount, currency: str | None) -> str:
    mean, interval = amount["mean"], amount["interval"]
    words = [column_style([mean, *(interval or ())])(mean), currency]
    if interval:
        words.append(f"(95% interval {intervals([interval], [mean])[0]})")
    return " ".join(filter(None, words))
