from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import softmax

from bayescost_cli.core.listener import Listener
from bayescost_cli.models.features import Feature
from bayescost_cli.models.file import dump_model, parse_model
from bayescost_cli.models.fitting.folds import FoldKeys
from bayescost_cli.models.fitting.learning import learn
from bayescost_cli.models.fitting.options import FitOptions
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.models.model import Method


class Trained(NamedTuple):
    file: bytes
    members: tuple[str, ...]
    held_out: np.ndarray | None  # (row, class)
    warnings: list[str]

    def posteriors(self, matrix):
        """As (row, class), from the file, so that every test also checks that it loses nothing."""
        return softmax(parse_model(self.file, "model").log_posteriors(np.array(matrix, float)), axis=0).T


def _train(matrix, labels, method, weights=None, categorical=(), **options):
    matrix, labels, heard = np.array(matrix, float), np.array(labels, int), Listener()
    features = tuple(
        Feature(f"x{at}", tuple(map(str, range(int(np.nanmax(column)) + 1))) if at in categorical else None)
        for at, column in enumerate(matrix.T)
    )
    classes = tuple(map(str, range(labels.max() + 1)))
    outcomes = Outcomes(
        labels, np.ones(len(labels)) if weights is None else np.array(weights, float), len(classes)
    )
    fit = learn(features, matrix, outcomes, FoldKeys(), FitOptions(method=Method(method), **options), heard)
    held_out = softmax(fit.held_out, axis=0).T if fit.judged.any() else None
    return Trained(dump_model(fit.model), fit.members, held_out, heard.warnings)


@pytest.fixture
def train():
    return _train
