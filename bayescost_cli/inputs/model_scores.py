"""The scores that a model file gives: from features, or by correcting somebody else's."""

from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, listed
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.features import FeatureReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.inputs.scores.reader import ScoreReader
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.models.model import AmountModel, Calibrator, FeatureModel


class ModelScores:
    """All is in the cost file's order of classes, without those that are unscored."""

    def __init__(self, search: ScoreSearch, stored: StoredModel) -> None:
        costs, options = search.costs, search.options
        self._model = model = stored.model
        if isinstance(model, AmountModel):
            message = f"this is a model of amounts, but the outcome in {costs.source} is a class"
            raise BayescostError(message, Place(stored.source), "write a cost file with truth: number")
        self._order = class_order(stored, costs)
        self.priors = model.priors[self._order]
        self.corrected: list[ScoreReader] = []
        self.actions = action_order(stored, costs)
        if isinstance(model, FeatureModel):
            if options != ScoreOptions():
                message = f"{stored.source} is a model of features, so the flags for scores do not apply"
                raise UsageError(message, hint="drop --scores, --normalize and the --prob flags")
            features = FeatureReader(search.header, model.features)
            self.role, self.positions, self._inputs = "features", features.positions, features.matrix
        else:
            raw = ScoreReader(replace(search, options=_as_calibrated(options, model)), model.classes)
            self.corrected = [raw]
            self.role, self.positions, self._inputs = "scores", raw.columns.positions, raw.log_posteriors

    def log_scores(self, rows: Rows) -> Floats:
        """As (class, row), or (action, class, row) where there are `actions`."""
        scores = self._model.log_posteriors(self._inputs(rows))
        return scores[self._order] if self.actions is None else scores[np.ix_(self.actions, self._order)]


def class_order(stored: StoredModel, costs: CostFile) -> list[int]:
    """Where each of the cost file's classes stands in the model."""
    classes, scored = stored.model.classes, costs.scored_classes
    order = Vocabulary(classes, "classes").order_of(scored)
    if order is None:
        kind = "the scored classes" if costs.unscored else "those"
        theirs = f"{kind} of {costs.source} are {listed(scored)}"
        message = f"the model's classes are {listed(classes)}, but {theirs}"
        hint = "use the same classes in both, and list under unscored just those that the model lacks"
        if len(classes) > len(costs.classes):
            hint = "give each class its costs; if a label means not yet known, fit with --missing COLUMN=WORD"
        raise BayescostError(message, Place(stored.source), hint)
    return order


def action_order(stored: StoredModel, costs: CostFile) -> list[int] | None:
    """Where each of the cost file's actions stands in a model of their effects, which may know more."""
    if not isinstance(stored.model, FeatureModel) or not stored.model.effects:
        return None
    if costs.priors.has_deploy:
        message = "priors cannot shift a model from --treatment: each action has class shares of its own"
        raise BayescostError(message, costs.priors.place, "remove priors")
    known = Vocabulary([effect.action for effect in stored.model.effects], "actions")
    order = [known.code(name) for name in costs.actions]
    if unknown := [name for name, at in zip(costs.actions, order, strict=True) if at < 0]:
        theirs = f"{costs.source} has {listed(unknown)}"
        message = f"the model knows the effects of {listed(known.names)}, but {theirs}"
        hint = "name the actions as the column of --treatment did; one that was never tried cannot be priced"
        raise BayescostError(message, Place(stored.source), hint)
    return order


def _as_calibrated(options: ScoreOptions, calibrator: Calibrator) -> ScoreOptions:
    """The columns may have been renamed since, but the kind of score is part of the calibration."""
    if options.scores not in (None, calibrator.kind):
        message = f"the model corrects scores of the kind {calibrator.kind}, not {options.scores}"
        raise UsageError(message, hint="drop --scores, or calibrate again")
    if not options.names_columns:
        named = calibrator.vector_classes  # --prob-classes cannot be given without --prob-vector
        options = replace(options, prob=calibrator.columns, prob_vector=calibrator.vector, prob_classes=named)
    return replace(options, scores=calibrator.kind, normalize=options.normalize or calibrator.normalize)
