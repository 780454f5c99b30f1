"""The other ways to decide, and the one measure by which a report can fairly compare them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from bayescost_cli.core.errors import listed
from bayescost_cli.report.schema import Baseline, Mean, Summary

Measure = Literal["expected", "realized", "deploy_mean"]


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
    yield Rival("Likeliest class", "choosing the likeliest class", baselines["most_probable"])
    yield Rival(f"Always {action}", f"always choosing {action}", baselines["best_constant"])
    yield Rival("Perfect foresight", "perfect foresight", baselines["perfect"])


def fair_measure(summary: Summary) -> Measure:
    realized, perfect = summary["realized"], summary["baselines"]["perfect"]
    if realized is None or perfect["realized"] is None:
        return "expected"
    return "deploy_mean" if realized["resampled"] and perfect["deploy_mean"] is not None else "realized"


def main_rival(summary: Summary, measure: Measure) -> Rival | None:
    """The one that the user named, or else the toughest."""
    return next(rivals(summary)) if summary["baselines"]["current"] else toughest_baseline(summary, measure)


def toughest_baseline(summary: Summary, measure: Measure) -> Rival | None:
    likeliest, constant = list(rivals(summary))[-3:-1]
    known = [rival for rival in (likeliest, constant) if rival.baseline[measure] is not None]
    return min(known, key=lambda rival: rival.baseline[measure] or 0, default=None)


def is_priced(summary: Summary) -> bool:
    """Then a what-if pays the cost file's prices, whatever it does to the bounds."""
    return any(each["kept_by"] in ("price", "hard") for each in (summary["constraints"] or {}).values())


def is_partly_labelled(summary: Summary) -> bool:
    return summary["realized"] is not None and summary["realized"]["rows"] < summary["rows"]
