"""What a run keeps in order to tell whether its rows are like earlier ones."""

from bayescost_cli.commands.decide.binding import Binding
from bayescost_cli.commands.decide.variants import Reading
from bayescost_cli.report.tally import Sums, Tally
from bayescost_cli.report.topics.drift.histograms import count_features, make_feature_tables


class Yardsticks:
    """The job's reference report, and its model's training rows. Most runs have neither."""

    def __init__(self, binding: Binding) -> None:
        self._reference, self._features = binding.job.reference, binding.job.features

    def count(self, reading: Reading) -> Sums:
        if not self._features:
            return {}
        matrix, good = reading.rows.matrices[self._features], reading.rows.good
        return count_features(self._features, matrix if good is None else matrix[good], reading.cases.weights)

    def compare(self, tally: Tally) -> None:
        if self._reference:
            tally.tables |= self._reference.tables(tally.whole())
        make_feature_tables(tally, self._features)
