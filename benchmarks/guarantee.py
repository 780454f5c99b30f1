"""How many rows a guarantee accepts and how often it fails, beside MAPIE, on synthetic scores.

The true chances are known, so each trial's rule is judged on the whole population and not on a sample.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from scipy.special import expit, ndtri

from bayescost_cli import api

CONFIDENCE, MOST_BAD, LEAST_CAUGHT, MOST_REFERRED = 0.95, 0.04, 0.8, 0.15
MEAN, SPREAD = -3, 1.5  # of the true log odds that a row is bad
EVERYONE = MEAN + SPREAD * ndtri((np.arange(20_000) + 0.5) / 20_000)
SCORES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "sound": expit,
    "overconfident": lambda odds: expit(2 * odds),
    "odds 4 times too low": lambda odds: expit(odds - np.log(4)),
}
BOUNDS = {
    "bad among accepted": {"mean": 'truth == "bad"', "among": 'action == "accept"', "at_most": MOST_BAD},
    "bad that is stopped": {
        "mean": 'action != "accept"',
        "among": 'truth == "bad"',
        "at_least": LEAST_CAUGHT,
    },
}
COSTS = {"ok": {"accept": 0, "refer": 1}, "bad": {"accept": 1, "refer": 1}}
WITH_BLOCK = {"ok": COSTS["ok"] | {"block": 3}, "bad": COSTS["bad"] | {"block": 0}}


def ours(bounds: list[str], history: pd.DataFrame, later: np.ndarray, **file: object) -> np.ndarray:
    """Whether each later row is accepted. None is, where nothing can be guaranteed."""
    constraints = {name: BOUNDS[name] | {"confidence": CONFIDENCE} for name in bounds}
    try:
        live = api.price(
            history, {"costs": COSTS, "constraints": constraints} | file, prob={"bad": "p"}, label="y"
        )
    except api.BayescostError:
        return np.zeros(len(later), np.bool_)
    return (
        api.decide(pd.DataFrame({"p": later}), live, prob={"bad": "p"})["decision"] == "accept"
    ).to_numpy()


def mapie(bounds: list[str], history: pd.DataFrame, later: np.ndarray) -> np.ndarray:
    """At its defaults. The first bound is the precision of `ok`, and the second the recall of `bad`."""
    is_precision = bounds == ["bad among accepted"]
    controller = BinaryClassificationController(
        lambda p: np.column_stack([p, 1 - p] if is_precision else [1 - p, p]),
        "precision" if is_precision else "recall",
        1 - MOST_BAD if is_precision else LEAST_CAUGHT,
        CONFIDENCE,
    )
    controller.calibrate(
        history["p"].to_numpy(), (history["y"] == ("ok" if is_precision else "bad")).to_numpy(int)
    )
    if controller.best_predict_param is None:
        return np.zeros(len(later), np.bool_)
    return np.asarray(controller.predict(later) == is_precision)


def fails(bound: str, accepted: np.ndarray) -> bool:
    bad = expit(EVERYONE)
    allowed = MOST_BAD * accepted.sum() if bound == "bad among accepted" else (1 - LEAST_CAUGHT) * bad.sum()
    return bool(bad[accepted].sum() > allowed)


def histories(scores: str, labels: int, trials: int) -> Iterator[pd.DataFrame]:
    for seed in range(trials):
        random = np.random.default_rng(seed)
        odds = random.normal(MEAN, SPREAD, labels)
        yield pd.DataFrame(
            {"p": SCORES[scores](odds), "y": np.where(random.random(labels) < expit(odds), "bad", "ok")}
        )


def cells(bounds: list[str], rules: list[np.ndarray]) -> str:
    failures = sum(any(fails(bound, accepted) for bound in bounds) for accepted in rules)
    return f"{np.mean(rules):.1%} | {failures}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=4000)
    parser.add_argument("--trials", type=int, default=200)
    size = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"| Rate | Scores | Accepted | Failures in {size.trials} | MAPIE: accepted | Failures |")
    print("|---|---|--:|--:|--:|--:|")
    for bound in BOUNDS:
        for scores, score in SCORES.items():
            samples, later = list(histories(scores, size.labels, size.trials)), score(EVERYONE)
            found = (
                cells([bound], [rule([bound], each, later) for each in samples]) for rule in (ours, mapie)
            )
            print(f"| {bound} | {scores} | {' | '.join(found)} |", flush=True)
    limited = {"costs": WITH_BLOCK, "limits": {"refer": f"{MOST_REFERRED:.0%}"}}
    samples, later = histories("overconfident", size.labels, size.trials), SCORES["overconfident"](EVERYONE)
    rules = [ours(["bad among accepted"], each, later, **limited) for each in samples]
    print(
        f"| bad among accepted, beside a limit | overconfident | {cells(['bad among accepted'], rules)} | | |"
    )


if __name__ == "__main__":
    main()
