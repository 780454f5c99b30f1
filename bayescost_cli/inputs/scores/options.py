"""Where the scores are, and what kind they are."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, Warn, quoted
from bayescost_cli.core.flags.forms import split_pair
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.file import CostFile
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.header import Header

ACTION = "{action}"
"""In a column's name, this gives each action scores of its own."""


@frozen
class ScoreOptions:
    prob: Mapping[str, str] = flags.pairs(
        "CLASS=COLUMN",
        "A class's score column. Repeatable; with two classes one will do.",
        displaces=["prob-pattern", "prob-vector", "prob-classes"],
    )
    prob_pattern: str | None = flags.flag(
        "PATTERN",
        "The score columns' names, with {} for the class.",
        displaces=["prob", "prob-vector", "prob-classes"],
    )
    prob_vector: str | None = flags.flag(
        "COLUMN",
        "A column that holds all the scores, under their classes' names or in class order.",
        displaces=["prob", "prob-pattern"],
    )
    prob_classes: str | None = flags.flag(
        "COLUMN", "The classes of --prob-vector's scores: a list beside them, or a lone score's class."
    )
    forecast: str | None = flags.flag(
        "COLUMN",
        "Under truth: number, the forecast's column, or a pattern with {} for several.",
        not_for=["calibrate"],
    )
    scores: ScoreKind | None = flags.choice(
        "KIND",
        "probability (the default), logit, likelihood or log-likelihood; "
        "of a forecast, mean (the default), samples, quantiles or uplift.",
        ScoreKind,
    )
    normalize: bool = flags.switch("Rescale any non-negative row to sum to 1.")

    def __post_init__(self) -> None:
        if bool(self.prob) + (self.prob_pattern is not None) + (self.prob_vector is not None) > 1:
            raise UsageError("--prob, --prob-pattern and --prob-vector rule each other out", hint="pass one")
        if self.prob_classes is not None and self.prob_vector is None:
            hint = "name the column of scores with --prob-vector, even if each cell holds only one"
            raise UsageError("--prob-classes goes with --prob-vector", hint=hint)
        if self.prob_pattern is not None and self.prob_pattern.count("{}") != 1:
            message = f"--prob-pattern {quoted(self.prob_pattern)} must hold one {{}}, where the class goes"
            raise UsageError(message, hint="as in --prob-pattern 'p_{}'")
        if self.forecast is not None and self.forecast.count("{}") > 1:
            raise UsageError(f"--forecast {quoted(self.forecast)} may hold only one {{}}")

    @property
    def kind(self) -> ScoreKind:
        return self.scores or ScoreKind.PROBABILITY

    @property
    def must_sum_to_one(self) -> bool:
        return self.kind is ScoreKind.PROBABILITY and not self.normalize

    @property
    def names_columns(self) -> bool:
        return bool(self.prob) or self.prob_pattern is not None or self.prob_vector is not None

    @property
    def by_action(self) -> bool:
        names = filter(None, (*self.prob.values(), self.prob_pattern, self.prob_vector))
        return any(ACTION in name for name in names)

    def for_action(self, action: str) -> "ScoreOptions":
        names = {key: vars(self)[key] for key in ("prob_pattern", "prob_vector", "prob_classes")}
        filled = {key: name and name.replace(ACTION, action) for key, name in names.items()}
        prob = {name: column.replace(ACTION, action) for name, column in self.prob.items()}
        return replace(self, prob=prob, **filled)

    def for_challenger(self, text: str, is_forecast: bool = False) -> "ScoreOptions":
        """What reads `--versus TEXT`: scores of the same kind, in other columns."""
        alike = ScoreOptions(scores=self.scores, normalize=self.normalize)
        if is_forecast:
            return replace(alike, forecast=text)
        if text.count("{}") == 1:
            return replace(alike, prob_pattern=text)
        if pair := split_pair(text):
            return replace(alike, prob=dict([pair]))
        if self.prob_vector is not None and self.prob_classes is None:  # ours need not be its classes
            return replace(alike, prob_vector=text)
        if len(self.prob) == 1:
            return replace(alike, prob=dict.fromkeys(self.prob, text))
        hint = "write --versus CLASS=COLUMN, or a pattern with one {} for the class, as in 'old_{}'"
        raise UsageError(f"nothing says which class --versus {quoted(text)} scores", hint=hint)


@frozen
class ScoreSearch:
    """What a job knows when it looks for its scores or its forecast."""

    header: Header
    costs: CostFile
    options: ScoreOptions
    taken: Collection[int]  # the columns that it reads for other purposes
    warn: Warn
