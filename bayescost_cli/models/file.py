"""The model file: plain JSON that is checked in full on load. docs/reference/model-file.md describes it.

Every later release must read every format, so a key's meaning never changes.
"""

import json
import sys
from dataclasses import asdict
from enum import StrEnum
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.models.amounts import MOST_DECIMALS, Link, Residuals
from bayescost_cli.models.estimator import Blend, Calibration, Effect, Estimator
from bayescost_cli.models.features import PARTS, Cells, Distribution, Feature, Scaling
from bayescost_cli.models.fields import LARGEST, Field, without_none
from bayescost_cli.models.model import ONE_SCORE, AmountModel, Calibrator, FeatureModel, Method, Predictor
from bayescost_cli.models.sketch import Sketch
from bayescost_cli.models.term_format import TermReader, dump_term
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.cells.times import DateOrder

FORMAT = 4

_WHAT_A_MODEL_IS = "--model takes the JSON file that bayescost fit or bayescost calibrate writes"
_FOR_OTHER_MODELS = (
    f"{_WHAT_A_MODEL_IS}. For another library's model, write its probabilities into the table and name "
    "them with --prob, or in Python pass it to api.decide(model=...)"
)
_LARGEST = sys.float_info.max


class _Kind(StrEnum):
    FEATURES = "features"
    CALIBRATOR = "calibrator"
    AMOUNTS = "amounts"


_KINDS = {FeatureModel: _Kind.FEATURES, Calibrator: _Kind.CALIBRATOR, AmountModel: _Kind.AMOUNTS}


def dump_model(model: Predictor) -> bytes:
    """One top-level key a line, the bulky ones last, so that `head` shows what the model is."""
    document = {
        "format": FORMAT,
        "model": _KINDS[type(model)],
        **(
            {"link": vars(model.link)}
            if isinstance(model, AmountModel)
            else {"classes": model.classes, "priors": model.priors}
        ),
        "calibration": asdict(model.calibration),
        **(_dump_calibrator(model) if isinstance(model, Calibrator) else _dump_features(model)),
        **(_dump_amounts(model) if isinstance(model, AmountModel) else {}),
    }
    encoder = json.JSONEncoder(
        ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=np.ndarray.tolist
    )
    lines = ",\n".join(f'"{key}": {encoder.encode(value)}' for key, value in document.items())
    return f"{{\n{lines}\n}}\n".encode()


def parse_model(data: bytes, source: str) -> Predictor:
    root = Field(_parse_document(data, source), source)
    if root["model"].choice(_Kind) is _Kind.AMOUNTS:
        return _read_amounts(root)
    classes = root["classes"].names(least=2)
    priors = root["priors"].numbers(len(classes), least=0)
    root["priors"].require(priors.min() > 0 and abs(priors.sum() - 1) < 1e-6, "positive shares that sum to 1")
    read = _read_calibrator if root["model"].choice(_Kind) is _Kind.CALIBRATOR else _read_features
    return read(root, classes, priors)


def _parse_document(data: bytes, source: str) -> dict[str, Any]:
    place = Place(source)
    if not data.strip():
        raise BayescostError(
            "the model file is empty", place, "did the command that should have made it fail?"
        )
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and data.lstrip().startswith(b"{"):
            message = "the model file is cut short or damaged: it is not valid JSON"
            raise BayescostError(message, Place(source, error.lineno), _WHAT_A_MODEL_IS) from None
        raise BayescostError("this is not a model file: it is not JSON", place, _FOR_OTHER_MODELS) from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1 or "model" not in document:
        raise BayescostError("this is not a bayescost model file", place, _FOR_OTHER_MODELS)
    if version > FORMAT:
        message = f"the model file has format {version}, and this release reads up to format {FORMAT}"
        raise BayescostError(message, place, "a newer bayescost wrote it: upgrade, or make the model again")
    return dict(document)


def _read_calibration(field: Field, estimators: int, classes: int) -> Calibration:
    floor = None if field["floor"].value is None else field["floor"].number(most=0)
    return Calibration(field["scales"].numbers(estimators, least=0), field["bias"].numbers(classes), floor)


def _dump_calibrator(model: Calibrator) -> dict[str, Any]:
    return {
        "scores": model.kind,
        "normalize": model.normalize,
        "columns": dict(model.columns),
        "vector": model.vector,
    } | without_none({"vector_classes": model.vector_classes})


def _read_calibrator(root: Field, classes: tuple[str, ...], priors: Floats) -> Calibrator:
    vector = None if root["vector"].value is None else root["vector"].text()
    field = root["columns"]
    field.require(
        isinstance(field.value, dict) and set(field.value) <= set(classes), "an object keyed by class"
    )
    columns = {name: field[name].text() for name in field.value}
    vector_classes = found.text() if (found := root.get("vector_classes")) else None
    if vector is None:
        is_lone = len(classes) == 2 and len(columns) == 1
        field.require(is_lone or len(set(columns.values())) == len(classes), "a column for each class")
    else:
        field.require(not columns, "empty where there is a vector")
    return Calibrator(
        classes,
        priors,
        columns,
        vector,
        root["scores"].choice(ScoreKind),
        root["normalize"].flag(),
        _read_calibration(root["calibration"], 1, len(classes)),
        vector_classes,
    )


def _dump_features(model: FeatureModel) -> dict[str, Any]:
    features = list(map(_dump_feature, model.features, model.scaling.centres, model.scaling.spreads))
    estimators = list(map(_dump_estimator, model.estimators))
    effects = [
        {"action": each.action, "scale": each.scale} | _dump_estimator(each.estimator)
        for each in model.effects
    ]
    dumped = {"method": model.method, "features": features, "estimators": estimators}
    return dumped | without_none({"effects": effects or None, "sketch": model.sketch and model.sketch.dump()})


def _dump_estimator(estimator: Estimator) -> dict[str, Any]:
    dumped = {"intercepts": estimator.intercepts, "terms": [dump_term(term) for term in estimator.terms]}
    return dumped | without_none({"averages": estimator.averages})


def _read_features(root: Field, classes: tuple[str, ...], priors: Floats) -> FeatureModel:
    described = [_read_feature(field) for field in root["features"].items()]
    root["features"].require(described, "a list of one or more")
    features, centres, spreads = zip(*described, strict=True)
    root["features"].require(
        len({(each.name, each.cells) for each in features}) == len(features), "all different"
    )
    blend = _read_blend(root, len(classes), features)
    return FeatureModel(
        classes,
        priors,
        features,
        root["method"].choice(Method),
        Scaling(np.array(centres), np.array(spreads)),
        blend.estimators,
        blend.calibration,
        _read_effects(found, len(classes), features) if (found := root.get("effects")) else (),
        Sketch.read(found) if (found := root.get("sketch")) else None,
    )


def _read_blend(field: Field, classes: int, features: tuple[Feature, ...]) -> Blend:
    estimators = tuple(_read_estimator(each, classes, features) for each in field["estimators"].items())
    field["estimators"].require(estimators, "a list of one or more")
    return Blend(estimators, _read_calibration(field["calibration"], len(estimators), classes))


def _dump_amounts(model: AmountModel) -> dict[str, Any]:
    spread = model.spread and {
        "calibration": asdict(model.spread.calibration),
        "estimators": list(map(_dump_estimator, model.spread.estimators)),
    }
    return without_none({"residuals": model.residuals and vars(model.residuals), "spread": spread})


def _read_amounts(root: Field) -> AmountModel:
    mean, field = _read_features(root, ONE_SCORE, np.ones(1)), root["link"]
    unit, reach = (field[key].number(least=sys.float_info.min) for key in ("unit", "reach"))
    link = Link(field["is_log"].flag(), field["centre"].number(), unit, reach)
    if mean.effects:
        return AmountModel(**vars(mean), link=link)
    spread = _read_blend(found, 1, mean.features) if (found := root.get("spread")) else None
    return AmountModel(
        **vars(mean), link=link, residuals=_read_residuals(root["residuals"], link), spread=spread
    )


def _read_residuals(field: Field, link: Link) -> Residuals:
    means, spreads = field["mean_knots"].knots(), field["spread_knots"].knots()
    weights = field["weights"].numbers(len(field["weights"].items()), least=1 / LARGEST)
    field["weights"].require(abs(weights.sum() - 1) < 1e-6, "shares that sum to 1")
    return Residuals(
        field["power"].number(0, int(link.is_log)),
        means,
        spreads,
        field["values"].numbers(len(means) * len(spreads), len(weights)),
        weights,
        field["may_be_negative"].flag(),
        int(field["decimals"].number(0, MOST_DECIMALS)),
    )


def _read_effects(field: Field, classes: int, features: tuple[Feature, ...]) -> tuple[Effect, ...]:
    effects = tuple(
        Effect(each["action"].text(), each["scale"].number(least=0), _read_estimator(each, classes, features))
        for each in field.items()
    )
    field.require(
        len({each.action for each in effects}) == len(effects) > 1, "of two or more different actions"
    )
    return effects


def _read_estimator(field: Field, classes: int, features: tuple[Feature, ...]) -> Estimator:
    averages = found.numbers(len(features), classes) if (found := field.get("averages")) else None
    reader = TermReader(classes, features, has_averages=averages is not None)
    return Estimator(
        field["intercepts"].numbers(classes), tuple(map(reader.read, field["terms"].items())), averages
    )


def _dump_feature(feature: Feature, centre: float, spread: float) -> dict[str, Any]:
    is_numeric = feature.categories is None
    keys = {
        "name": feature.name,
        "cells": None if feature.cells is Cells.PLAIN else feature.cells,
        **({"centre": centre, "spread": spread} if is_numeric else {"categories": feature.categories}),
        "span": feature.span,
        "missing": feature.missing or None,
        "dates": feature.dates,
        "training": feature.training and without_none(vars(feature.training)),
    }
    return without_none(keys)


def _read_feature(field: Field) -> tuple[Feature, float, float]:
    """Gives a feature, its centre and its spread."""
    cells = found.choice(Cells) if (found := field.get("cells")) else Cells.PLAIN
    categories = found.names(least=1) if (found := field.get("categories")) else None
    field.require(cells is Cells.PLAIN or categories == PARTS.get(cells), "of categories that suit its cells")
    span = None
    if cells is Cells.TIME:
        first, last = field["span"].numbers(2).tolist()
        field["span"].require(first <= last, "rising numbers")
        span = first, last
    training = _read_distribution(found) if (found := field.get("training")) else None
    missing = tuple(word.text() for word in found.items()) if (found := field.get("missing")) else ()
    dates = found.choice(DateOrder) if (found := field.get("dates")) else None
    feature = Feature(field["name"].text(), categories, cells, span, training, missing, dates)
    if categories:
        return feature, 0.0, 1.0
    centre = field["centre"].number(-_LARGEST, _LARGEST)
    return feature, centre, field["spread"].number(sys.float_info.min, _LARGEST)


def _read_distribution(field: Field) -> Distribution:
    cuts = field["cuts"].numbers(len(field["cuts"].items()), least=-_LARGEST, most=_LARGEST)
    field["cuts"].require((cuts[1:] > cuts[:-1]).all(), "rising numbers")
    shares = field["shares"].numbers(len(cuts) + 2, least=0, most=1)
    field["shares"].require(np.isclose(shares.sum(), 1, atol=0.01), "shares that sum to 1")
    rows, novel = int(field["rows"].number(least=1)), field["novel"].number(0, 1)
    reach = None
    if found := field.get("reach"):
        low, high, beyond = found.numbers(3, least=-_LARGEST, most=_LARGEST).tolist()
        found.require(low <= high and 0 <= beyond <= 1, "two rising numbers and a share")
        reach = low, high, beyond
    return Distribution(rows, tuple(cuts.tolist()), tuple(shares.tolist()), novel, reach)
