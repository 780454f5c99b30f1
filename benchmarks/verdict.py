"""How often the calibration verdict flags sound scores, and how often it misses bad ones. Synthetic data."""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from bayescost_cli import api

FLAGGED = ("understated", "overstated", "miscalibrated")


def verdicts(frame: pd.DataFrame, costs: dict[str, Any], **options: Any) -> list[str]:
    """Each trial is a group of one report."""
    groups = api.report(frame, costs, label="y", by="trial", **options)["groups"]
    return [group["calibration"]["verdict"] for group in groups.values()]


def two_classes(
    random: np.random.Generator,
    trials: int,
    miss: float | str = 9,
    rows: int = 1000,
    events: float = 0.15,
    odds: float = 1,
    weights: str | None = None,
    weight_spread: float = 1.5,
) -> list[str]:
    """The true risks have log-odds with a spread of 1.5, and the scores multiply their odds by `odds`."""
    spread = random.normal(0, 1.5, trials * rows)
    centres = np.linspace(-9, 0, 181)
    centre = np.interp(events, [expit(centre + spread[:20_000]).mean() for centre in centres], centres)
    is_event = random.random(len(spread)) < expit(centre + spread)
    frame = pd.DataFrame({"p": expit(centre + spread + np.log(odds)), "y": np.where(is_event, "yes", "no")})
    frame["trial"], frame["amount"] = frame.index // rows, random.lognormal(2.5, 1, len(frame))
    if weights == "lognormal":
        frame["w"] = random.lognormal(0, weight_spread, len(frame))
    elif weights == "undersampled":
        frame = frame.assign(w=np.where(is_event, 1, 10))[is_event | (random.random(len(frame)) < 0.1)]
    costs = {"costs": {"no": {"pass": 0, "stop": 1}, "yes": {"pass": miss, "stop": 0}}}
    return verdicts(frame, costs, prob={"yes": "p"}, weight=weights and "w")


def many_classes(
    random: np.random.Generator, trials: int, classes: int, rows: int, odds: float = 1
) -> list[str]:
    """Their shares fall like 1/rank, and the scores multiply the commonest one's odds by `odds`."""
    names, found = [f"c{number}" for number in range(classes)], []
    for _ in range(trials):  # groups would not test so large a matrix within each action
        logits = random.normal(-np.log(np.arange(1, classes + 1)), 2.5, (rows, classes))
        labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        logits[:, 0] += np.log(odds)
        frame = pd.DataFrame(softmax(logits, axis=1), columns=names).assign(y=np.array(names)[labels])
        report = api.report(frame, {"classes": names, "costs": "zero-one"}, label="y")
        found.append(report["calibration"]["verdict"])
    return found


def worlds(trials: int) -> Iterator[tuple[str, Callable[..., list[str]], int]]:
    for miss in (0.2, 1, 3, 9, 30, "amount"):
        yield f"1,000 rows, 15% events, a miss costs {miss}", partial(two_classes, miss=miss), trials
    yield "100 rows, 15% events", partial(two_classes, rows=100), trials
    yield (
        "1,000 rows, 1% events, a miss costs amount",
        partial(two_classes, events=0.01, miss="amount"),
        trials,
    )
    for spread in (0.5, 1.5):
        simulate = partial(two_classes, weights="lognormal", weight_spread=spread)
        yield f"1,000 rows, weights whose logs spread by {spread}", simulate, trials
    yield (
        "5,000 rows, a tenth of the non-events kept",
        partial(two_classes, rows=5000, weights="undersampled"),
        trials,
    )
    yield "1,000 rows, 5 classes", partial(many_classes, classes=5, rows=1000), trials // 4
    yield "3,000 rows, 100 classes", partial(many_classes, classes=100, rows=3000), trials // 4


def flagged(found: list[str]) -> float:
    return sum(verdict in FLAGGED for verdict in found) / len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    warnings.simplefilter("ignore", api.BayescostWarning)
    print("| Sample | Trials | Sound | Odds doubled | Odds halved |\n|---|--:|--:|--:|--:|")
    for name, simulate, trials in worlds(parser.parse_args().trials):
        shares = (flagged(simulate(np.random.default_rng(0), trials, odds=odds)) for odds in (1, 2, 0.5))
        print(f"| {name} | {trials:,} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
