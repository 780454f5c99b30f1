"""The model file: plain JSON that is checked in full on load. docs/reference/model-file.md describes it.

Every later release must read every format, so a key's meaning never changes.
"""

import json
import sys
from dataclasses import fields
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.models.amounts import MOST_DECIMALS, Link, Residuals
from bayescost_cli.models.estimator import Blend, Calibration, Effect
from bayescost_cli.models.features import PARTS, Cells, Distribution, Feature
from bayescost_cli.models.fields import Field
from bayescost_cli.models.model import ONE_SCORE, AmountModel, Calibrator, FeatureModel, Method, Predictor
from bayescost_cli.models.sketch import Sketch
from bayescost_cli.models.term_format import TERM_KINDS, EstimatorReader
from bayescost_cli.rule.posteriors import ScoreKind
from bayescost_cli.tables.cells.times import DateOrder

FORMAT = 4

_WHAT_A_MODEL_IS = "--model takes the JSON file that bayescost fit or bayescost calibrate writes"
_FOR_OTHER_MODELS = (
    f"{_WHAT_A_MODEL_IS}. For another library's model, write its probabilities into the table and name "
    "them with --prob, or in Python pass it to api.decide(model=...)"
)
_LARGEST = sys.float_info.max
_KINDS = {FeatureModel: "features", Calibrator: "calibrator", AmountModel: "amounts"}
_BULKY = "features", "estimators", "effects", "residuals", "spread", "sketch"


def dump_model(model: Predictor) -> bytes:
    """One top-level key a line, the bulky ones last, so that `head` shows what the model is."""
    document = {"format": FORMAT, "model": _KINDS[type(model)], **_plain(model)}
    if isinstance(model, Calibrator):
        document["scores"] = document.pop("kind")
    elif isinstance(model, AmountModel):
        del document["classes"], document["priors"]
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
    keys = sorted(document, key=_BULKY.__contains__)
    lines = ",\n".join(f'"{key}": {encoder.encode(document[key])}' for key in keys)
    return f"{{\n{lines}\n}}\n".encode()


def _plain(part: Any) -> Any:
    """A dataclass's fields are its keys in the file, but for those that have their default."""
    if isinstance(part, np.ndarray):
        return part.tolist()
    if isinstance(part, Sketch):
        return part.dump()
    keys = {"kind": TERM_KINDS[type(part)]} if type(part) in TERM_KINDS else {}
    for field in fields(part):
        if isinstance(value := getattr(part, field.name), np.ndarray) or value != field.default:
            keys[field.name] = value
    return keys


def parse_model(data: bytes, source: str) -> Predictor:
    root = Field(_parse_document(data, source), source)
    if (kind := root["model"].choice(_KINDS.values())) == _KINDS[AmountModel]:
        return _read_amounts(root)
    classes = root["classes"].names(least=2)
    read = _read_calibrator if kind == _KINDS[Calibrator] else _read_features
    return read(root, classes, root["priors"].shares(len(classes)))


def _parse_document(data: bytes, source: str) -> dict[str, Any]:
    place = Place(source)
    if not data.strip():
        raise BayescostError("the model file is empty", place, "did the command that makes it fail?")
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
    floor = field["floor"].optional(lambda found: found.number(most=0))
    return Calibration(field["scales"].numbers(estimators, least=0), field["bias"].numbers(classes), floor)


def _read_calibrator(root: Field, classes: tuple[str, ...], priors: Floats) -> Calibrator:
    field, vector = root["columns"], root["vector"].optional(Field.text)
    field.require(isinstance(field.value, dict) and set(field.value) <= set(classes), "keyed by class")
    columns = {name: field[name].text() for name in field.value}
    if vector is None:
        is_lone = len(classes) == 2 and len(columns) == 1
        field.require(is_lone or len(set(columns.values())) == len(classes), "a column for each class")
    else:
        field.require(not columns, "empty where there is a vector")
    kind, normalize = root["scores"].choice(ScoreKind), root["normalize"].flag()
    calibration = _read_calibration(root["calibration"], 1, len(classes))
    named_by = root["vector_classes"].optional(Field.text)
    return Calibrator(classes, priors, columns, vector, kind, normalize, calibration, named_by)


def _read_features(root: Field, classes: tuple[str, ...], priors: Floats) -> FeatureModel:
    features = root["features"].each(_read_feature, least=1)
    root["features"].require(len({(f.name, f.cells) for f in features}) == len(features), "all different")
    reader = EstimatorReader(len(classes), features)
    blend, method = _read_blend(root, reader), root["method"].choice(Method)
    effects = root["effects"].optional(lambda found: _read_effects(found, reader)) or ()
    sketch = root["sketch"].optional(Sketch.read)
    return FeatureModel(
        blend.estimators, blend.calibration, classes, priors, features, method, effects, sketch
    )


def _read_blend(field: Field, reader: EstimatorReader) -> Blend:
    estimators = field["estimators"].each(reader.read, least=1)
    return Blend(estimators, _read_calibration(field["calibration"], len(estimators), reader.classes))


def _read_effects(field: Field, reader: EstimatorReader) -> tuple[Effect, ...]:
    effects = tuple(
        Effect(**vars(reader.read(each)), action=each["action"].text(), scale=each["scale"].number(least=0))
        for each in field.items()
    )
    field.require(len({each.action for each in effects}) == len(effects) > 1, "of several different actions")
    return effects


def _read_amounts(root: Field) -> AmountModel:
    mean, field = _read_features(root, ONE_SCORE, np.ones(1)), root["link"]
    unit, reach = (field[key].number(least=sys.float_info.min) for key in ("unit", "reach"))
    link = Link(field["is_log"].flag(), field["centre"].number(), unit, reach)
    residuals = None if mean.effects else _read_residuals(root["residuals"], link)
    spread = root["spread"].optional(lambda found: _read_blend(found, EstimatorReader(1, mean.features)))
    return AmountModel(**vars(mean), link=link, residuals=residuals, spread=spread)


def _read_residuals(field: Field, link: Link) -> Residuals:
    means, spreads = field["mean_knots"].knots(), field["spread_knots"].knots()
    weights, power = field["weights"].shares(None), field["power"].number(0, int(link.is_log))
    values = field["values"].numbers(len(means) * len(spreads), len(weights))
    decimals = int(field["decimals"].number(0, MOST_DECIMALS))
    return Residuals(power, means, spreads, values, weights, field["may_be_negative"].flag(), decimals)


def _read_feature(field: Field) -> Feature:
    cells = field["cells"].optional(lambda found: found.choice(Cells)) or Cells.PLAIN
    categories = field["categories"].optional(Field.names)
    field.require(cells is Cells.PLAIN or categories == PARTS.get(cells), "of categories that suit its cells")
    return Feature(
        field["name"].text(),
        categories,
        cells,
        _read_span(field["span"]) if cells is Cells.TIME else None,
        field["training"].optional(_read_distribution),
        field["missing"].optional(lambda found: found.each(Field.text)) or (),
        field["dates"].optional(lambda found: found.choice(DateOrder)),
        None if categories else field["centre"].number(-_LARGEST, _LARGEST),
        None if categories else field["spread"].number(sys.float_info.min, _LARGEST),
    )


def _read_span(field: Field) -> tuple[float, float]:
    first, last = field.numbers(2).tolist()
    field.require(first <= last, "rising numbers")
    return first, last


def _read_distribution(field: Field) -> Distribution:
    cuts = field["cuts"].numbers(None, least=-_LARGEST, most=_LARGEST)
    field["cuts"].require((cuts[1:] > cuts[:-1]).all(), "rising numbers")
    shares = field["shares"].numbers(len(cuts) + 2, least=0, most=1)
    field["shares"].require(np.isclose(shares.sum(), 1, atol=0.01), "shares that sum to 1")
    rows, novel = int(field["rows"].number(least=1)), field["novel"].number(0, 1)
    reach = field["reach"].optional(_read_reach)
    return Distribution(rows, tuple(cuts.tolist()), tuple(shares.tolist()), novel, reach)


def _read_reach(field: Field) -> tuple[float, float, float]:
    low, high, beyond = field.numbers(3, least=-_LARGEST, most=_LARGEST).tolist()
    field.require(low <= high and 0 <= beyond <= 1, "two rising numbers and a share")
    return low, high, beyond
