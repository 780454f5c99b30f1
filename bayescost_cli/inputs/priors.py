"""Which priors the scores assume, and which should hold instead."""

from dataclasses import replace

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, Warn
from bayescost_cli.costs.file import CostFile, Priors
from bayescost_cli.rule.posteriors import ScoreKind, log, prior_shift


def priors_in_force(costs: CostFile, kind: ScoreKind, warn: Warn, trained: Floats | None = None) -> Priors:
    """`trained` are a model's own priors. In the result, `train` is None for likelihoods."""
    priors = costs.priors
    wants_deploy = priors.deploy is not None or priors.estimate
    if trained is not None:
        if priors.train is not None:
            warn(f"priors.train in {costs.source} is ignored: the model knows its own training priors")
        return replace(priors, train=trained)
    if kind.is_likelihood:
        if not wants_deploy:
            hint = "add priors: {deploy: ...} with each class's share, or uniform, or estimate"
            raise BayescostError("likelihoods need priors.deploy", Place(costs.source), hint)
        if priors.train is not None:
            warn(f"priors.train in {costs.source} is ignored: likelihoods assume no priors")
        return replace(priors, train=None)
    if wants_deploy and priors.train is None:
        hint = "add train: the class shares of the data that the scores were fitted on"
        raise BayescostError("priors.deploy needs priors.train", priors.place, hint)
    if priors.train is not None and not wants_deploy:
        warn(f"priors.train in {costs.source} has no effect without priors.deploy")
    return priors


def log_factors(priors: Priors, scored: list[int]) -> Floats | None:
    """What to add to each `scored` class's log score; None if the scores stand as they are."""
    if priors.deploy is None:
        return None
    deploy = priors.deploy[scored]
    return log(deploy) if priors.train is None else prior_shift(priors.train[scored], deploy)
