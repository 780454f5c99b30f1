"""`fit --treatment`: the actions of a log, and whether it can teach what they do."""

from dataclasses import replace

import numpy as np

from bayescost_cli.commands.fit.examples import Examples, inverse_weights
from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.errors import BayescostError, Warn, counted, listed, quoted
from bayescost_cli.core.listener import Listener
from bayescost_cli.inputs.vocabulary import MISSING, OpenVocabulary
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.folds import TOO_FEW, FoldKeys, can_cross_validate
from bayescost_cli.models.fitting.options import FitOptions
from bayescost_cli.models.fitting.sample import Outcomes, Pieces
from bayescost_cli.rule.posteriors import bayes

MOST_ACTIONS = 30
FEWEST_ROWS = 10  # for each action

_FALSE_ALARMS = 0.001
_BINS = 8
_FEWEST_DUE = 5  # rows in a cell of a chi-squared test


def settle_treatments(
    actions: OpenVocabulary, examples: Examples, outcomes: Outcomes, column: str, warn: Warn
) -> tuple[tuple[str, ...], Indices]:
    """Gives the actions' names, and the one that each training row got."""
    if empty := int(np.count_nonzero((examples.actions == MISSING) & ~examples.is_bad)):
        cure = "if that means no treatment, fill in a name for it"
        warn(f"{quoted(column)} is empty in {counted(empty, 'row')}, which the model leaves out; {cure}")
    codes = examples.actions[examples.is_training]
    names, positions = actions.settle(np.unique(codes))
    if not 2 <= len(names) <= MOST_ACTIONS:
        found = f"only {quoted(names[0])}" if len(names) == 1 else f"{len(names):,} different values"
        hint = f"--treatment names the column of the actions taken, from 2 to {MOST_ACTIONS} of them"
        raise BayescostError(f"{quoted(column)} holds {found} in the labelled rows", hint=hint)
    rows = np.bincount(positions[codes], np.maximum(outcomes.counting_rows().weights, 1))
    if rare := [name for name, count in zip(names, rows, strict=True) if count < FEWEST_ROWS]:
        message = f"too few labelled rows got {listed(rare, 5)} to learn an effect: it takes {FEWEST_ROWS}"
        raise BayescostError(message, hint="mend the name if it is a typo, or leave those rows out")
    return names, positions[codes]


def balance_actions(
    taken: Indices,
    features: tuple[Feature, ...],
    matrix: Floats,
    outcomes: Outcomes,
    groups: Indices | None,
    listener: Listener,
) -> Outcomes:
    """Gives weights under which no feature tells of the action. The rows' own hold any propensities."""
    pieces = Pieces.of(matrix.T, outcomes)
    if not can_cross_validate(pieces.outcomes):
        raise BayescostError(f"--treatment cannot learn any effect: {TOO_FEW}", hint="add rows")
    # A group may have got its action as one.
    rows = np.arange(len(matrix))[pieces.rows] if groups is None else np.unique(groups, return_index=True)[1]
    weights = (pieces.outcomes if groups is None else outcomes.select(rows)).with_mean_weight_one().weights
    chances = {
        feature.name: _chance_of_balance(_bins(feature, values[rows]), taken[rows], weights)
        for feature, values in zip(features, matrix.T, strict=True)
    }
    ranked = sorted(chances, key=chances.__getitem__)
    if not (uneven := [name for name in ranked if chances[name] < _FALSE_ALARMS / len(features)]):
        return outcomes
    listener.warn(
        f"the actions do not look randomised: they depend on {listed(uneven, 3)}. That is evened out, but "
        "any reason that the table lacks passes for an effect. Pass --propensity if you know each row's "
        "chance of its action, or --exclude a column that was filled in afterwards"
    )
    from bayescost_cli.models.fitting.learning import learn

    actions = Outcomes(taken, outcomes.weights, int(taken.max()) + 1)
    scores = learn(features, matrix, actions, FoldKeys(groups), FitOptions(), listener).held_out
    factors = inverse_weights(pick(bayes(scores)[0], taken), taken, len(taken))
    return replace(outcomes, weights=outcomes.weights * factors)


def _bins(feature: Feature, values: Floats) -> Indices:
    """A gap is bin 0."""
    is_gap = np.isnan(values)
    if feature.categories is None and not is_gap.all():
        edges = np.quantile(values[~is_gap], np.arange(1, _BINS) / _BINS, method="lower")
        values = (edges.searchsorted(values) + edges.searchsorted(values, "right")).astype(np.float64)
    return np.where(is_gap, 0, values + 1).astype(np.intp)


def _chance_of_balance(bins: Indices, taken: Indices, weights: Floats) -> float:
    """The p-value of Pearson's test, where uneven weights count as fewer rows. Small bins are one."""
    from scipy.special import chdtrc

    taken = np.unique(taken, return_inverse=True)[1]
    count, rarest = taken.max() + 1, np.bincount(taken).min() / len(taken)
    bins = np.where((np.bincount(bins) * rarest < _FEWEST_DUE)[bins], bins.max() + 1, bins)
    table, squares = (
        np.bincount(bins * count + taken, weights**power, (bins.max() + 1) * count).reshape(-1, count)
        for power in (1, 2)
    )
    is_kept = np.bincount(bins) * rarest >= _FEWEST_DUE
    table, squares = table[is_kept], squares[is_kept]
    if (freedom := (len(table) - 1) * (count - 1)) <= 0 or not table.any(axis=0).all():
        return 1.0
    due = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    # A cell may lack its few heavy rows, so it is taken to be at least as uneven as its action.
    uneven = np.maximum(squares / np.maximum(table, 1e-300), squares.sum(axis=0) / table.sum(axis=0))
    return float(chdtrc(freedom, (np.square(table - due) / (due * uneven)).sum()))
