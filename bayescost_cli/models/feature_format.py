"""The features of a model in its file."""

import sys
from typing import Any

import numpy as np

from bayescost_cli.models.features import PARTS, Cells, Distribution, Feature
from bayescost_cli.models.fields import Field

_LARGEST = sys.float_info.max


def dump_feature(feature: Feature, centre: float, spread: float) -> dict[str, Any]:
    is_numeric = feature.categories is None
    keys = {
        "name": feature.name,
        "cells": None if feature.cells is Cells.PLAIN else feature.cells,
        **({"centre": centre, "spread": spread} if is_numeric else {"categories": feature.categories}),
        "span": feature.span,
        "training": feature.training and vars(feature.training),
    }
    return {key: value for key, value in keys.items() if value is not None}


def read_feature(field: Field) -> tuple[Feature, float, float]:
    """A feature, its centre and its spread."""
    cells = found.choice(Cells) if (found := field.get("cells")) else Cells.PLAIN
    categories = found.names(least=1) if (found := field.get("categories")) else None
    field.require(cells is Cells.PLAIN or categories == PARTS.get(cells), "of categories that suit its cells")
    span = None
    if cells is Cells.TIME:
        first, last = field["span"].numbers(2).tolist()
        field["span"].require(first <= last, "rising numbers")
        span = first, last
    training = _read_distribution(found) if (found := field.get("training")) else None
    feature = Feature(field["name"].text(), categories, cells, span, training)
    if categories:
        return feature, 0.0, 1.0
    return (
        feature,
        field["centre"].number(-_LARGEST, _LARGEST),
        field["spread"].number(sys.float_info.min, _LARGEST),
    )


def _read_distribution(field: Field) -> Distribution:
    cuts = field["cuts"].numbers(len(field["cuts"].items()), least=-_LARGEST, most=_LARGEST)
    field["cuts"].require((cuts[1:] > cuts[:-1]).all(), "rising numbers")
    shares = field["shares"].numbers(len(cuts) + 2, least=0, most=1)
    field["shares"].require(np.isclose(shares.sum(), 1, atol=0.01), "shares that sum to 1")
    rows, novel = int(field["rows"].number(least=1)), field["novel"].number(0, 1)
    return Distribution(rows, tuple(cuts.tolist()), tuple(shares.tolist()), novel)
