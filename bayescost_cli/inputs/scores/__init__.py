"""Scores with their classes, from a column for each class or from one cell for all."""

from bayescost_cli.inputs.scores.columns import NoScoresError
from bayescost_cli.inputs.scores.reader import ScoreReader

__all__ = ["NoScoresError", "ScoreReader"]
