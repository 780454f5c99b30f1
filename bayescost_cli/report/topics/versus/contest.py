"""Whether the labels show the champion or a challenger to be the cheapest."""

from collections.abc import Mapping
from statistics import NormalDist

from bayescost_cli.report.intervals import Z
from bayescost_cli.report.sample import Sample
from bayescost_cli.report.schema import Challenger, Contest, Mean
from bayescost_cli.report.topics.costs import savings
from bayescost_cli.report.topics.versus.names import pair_key


def judge(sample: Sample, versus: Mapping[str, Challenger | None] | None) -> Contest | None:
    """A winner beats every other side beyond chance.

    Of many challengers one may beat the champion by luck, so they share the 5% of that comparison.
    """
    if not versus:
        return None
    found: Contest = {
        "verdict": "too close",
        "cheapest": None,
        "beat_champion": [],
        "close": [],
        "reason": None,
    }
    entrants = [name for name, each in versus.items() if each]
    if reason := _why_unknown(sample, entrants):
        return {**found, "verdict": "unknown", "reason": reason}
    # One that decides every row as the champion does is no second contestant.
    rivals = [name for name, each in versus.items() if each and each["changed"]]
    pairs = _Pairs(sample)
    leads = {name: pairs.saving(None, name)["mean"] or 0 for name in rivals}
    if min(leads.values(), default=0) >= 0:
        close = [name for name in rivals if not pairs.beats(None, name)]
        return {**found, "verdict": "champion" if rivals and not close else "too close", "close": close}
    best, z = min(leads, key=leads.__getitem__), -NormalDist().inv_cdf(0.025 / len(rivals))
    better = [name for name in rivals if pairs.beats(name, None, z)]
    close = [name for name in rivals if name != best and not pairs.beats(best, name)]
    if best in better and not close:
        found["verdict"] = "challenger"
    return {**found, "cheapest": best, "beat_champion": better, "close": close}


def _why_unknown(sample: Sample, entrants: list[str]) -> str | None:
    if not entrants:
        return "no challenger's decisions can keep the limits and constraints"
    if reason := sample.biased or sample.too_few:
        return reason
    if not sample.context.is_resampled:
        return None
    is_counted = f"class_saving/{pair_key(None, entrants[0])}" in sample.sums
    return sample.not_reweighted or (None if is_counted else sample.why_no_cells())


class _Pairs:
    """Compares two sides at the deploy priors if the rows were resampled, and else as they are."""

    def __init__(self, sample: Sample) -> None:
        self._sample = Sample(sample.sums, sample.context)  # its reasons are not the report's

    def saving(self, first: str | None, second: str, z: float = Z) -> Mean:
        sample, key = self._sample, pair_key(first, second)
        if sample.context.is_resampled:
            return savings.deploy_saving(sample, sample.sums[f"class_saving/{key}"], "", z)
        return savings.saving(sample, key, "", z=z)

    def beats(self, winner: str | None, loser: str | None, z: float = Z) -> bool:
        first, second = sorted((winner, loser), key=lambda name: name or "")
        assert second is not None
        interval = self.saving(first, second, z)["interval"]
        return interval is not None and (interval[0] > 0 if first == winner else interval[1] < 0)
