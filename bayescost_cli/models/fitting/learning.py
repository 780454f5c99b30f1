"""From a matrix of features and its labels to a model."""

from dataclasses import replace

from threadpoolctl import threadpool_limits

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.features import Feature
from bayescost_cli.models.fitting.amounts import fit_amounts
from bayescost_cli.models.fitting.effects import fit_effects
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.models.fitting.methods import fit_classes
from bayescost_cli.models.fitting.options import FitOptions
from bayescost_cli.models.fitting.result import Fit
from bayescost_cli.models.fitting.sample import Amounts, Outcomes, Pieces, Sample


def learn(
    features: tuple[Feature, ...],
    matrix: Floats,
    outcomes: Outcomes,
    keys: FoldKeys,
    options: FitOptions,
    listener: Listener,
    treatment: tuple[tuple[str, ...], Indices] | None = None,
) -> Fit:
    """`matrix` is (row, feature), and `treatment` has the actions' names and the one that each row got."""
    pieces = Pieces.of(matrix.T, outcomes)
    sample, keys = Sample.of(features, matrix[pieces.rows], pieces.outcomes), keys.select(pieces.rows)
    # With one thread, sums keep their order, and so the model its bits, on any number of cores.
    with threadpool_limits(1):
        if isinstance(outcomes, Amounts):
            fit = fit_amounts(sample, keys, options.seed, listener, means_only=treatment is not None)
        else:
            fit = fit_classes(sample, keys, options, listener)
        if treatment:
            names, taken = treatment
            fit = fit_effects(fit, sample, names, taken[pieces.rows], keys, options.seed, listener)
    return replace(fit, held_out=fit.held_out[..., pieces.firsts], judged=fit.judged[pieces.firsts])
