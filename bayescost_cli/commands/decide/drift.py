"""What a run keeps in order to tell whether its rows are like earlier ones."""

from bayescost_cli.commands.decide.binding import BatchCases, Binding
from bayescost_cli.report.tally import Sums, Tally
from bayescost_cli.report.topics.drift.histograms import count_features, make_feature_tables


class Yardsticks:
    """The job's reference report, and its model's training rows. Most runs have neither."""

    def __init__(self, binding: Binding) -> None:
        self._reference, self._features = binding.job.reference, binding.job.features

    def count(self, batch: BatchCases) -> Sums:
        if not self._features:
            return {}
        matrix, good = batch.rows.matrices[self._features], batch.rows.good
        return count_features(self._features, matrix if good is None else matrix[good], batch.cases.weights)

    def compare(self, tally: Tally) -> None:
        if self._reference:
            tally.tables |= self._reference.tables(tally.whole())
        make_feature_tables(tally, self._features)
