"""A cost file, checked and ready to use."""

import keyword
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bayescost_cli.costs.document import MOST_BYTES, Entry, read_document
from bayescost_cli.costs.formula import Column, Formula, Number
from bayescost_cli.costs.grid import Grid, read_grid
from bayescost_cli.costs.values import Axis, Limit, read_formula, read_limit, read_names, read_shares
from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import BayescostError, Place, UsageError, choices, quoted
from bayescost_cli.tables.source import read_whole

_KEYS = (
    "costs", "miss_cost", "classes", "actions", "rows", "abstain",
    "params", "priors", "limits", "allow", "observed", "currency",
)  # fmt: skip
_TRUTH_WORDS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Priors:
    train: Floats | None = None
    deploy: Floats | None = None
    estimate: bool = False  # `deploy` is to be estimated from the input
    place: Place | None = None


@dataclass(frozen=True)
class CostFile:
    source: str
    grid: Grid
    params: Mapping[str, Formula]  # each uses only those before it
    priors: Priors
    limits: Mapping[int, Limit]  # by action
    allow: Mapping[int, Formula]  # by action
    observed: tuple[int, ...] | None
    currency: str | None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.grid.classes.names

    @property
    def actions(self) -> tuple[str, ...]:
        return self.grid.actions.names

    def with_params(self, values: Mapping[str, str], flag: str = "--set") -> "CostFile":
        if unknown := [name for name in values if name not in self.params]:
            message = f"{flag} names {quoted(unknown[0])}, which is not a param of {self.source}"
            raise UsageError(message, hint=choices(unknown[0], self.params, "params"))
        texts = {name: (formula.text, formula.place) for name, formula in self.params.items()}
        texts |= {name: (text, Place(f"{flag} {name}")) for name, text in values.items()}
        try:
            return replace(self, params=_parse_params(texts))
        except BayescostError as error:
            raise UsageError(*error.args) from None

    def with_limits(self, values: Mapping[str, str]) -> "CostFile":
        place = Place("--limit")
        try:
            given = {
                self.grid.actions.index(name, place): read_limit(text, place) for name, text in values.items()
            }
        except BayescostError as error:
            raise UsageError(*error.args) from None
        return replace(self, limits=dict(sorted({**self.limits, **given}.items())))

    def resolved(self) -> dict[str, Any]:
        """The same cost file with overrides applied and every cell written out, as JSON values."""
        cells: list[list[float | str]] = self.grid.numbers.tolist()
        for (truth, action), formula in self.grid.formulas.items():
            cells[truth][action] = formula.text
        shares = {"train": self.priors.train, "deploy": self.priors.deploy}
        priors: dict[str, Any] = {
            key: dict(zip(self.classes, value.tolist(), strict=True))
            for key, value in shares.items()
            if value is not None
        }
        optional = {
            "currency": self.currency,
            "params": {
                name: f.tree.value if isinstance(f.tree, Number) else f.text
                for name, f in self.params.items()
            },
            "priors": priors | {"deploy": "estimate"} if self.priors.estimate else priors,
            "limits": {self.actions[action]: limit.text for action, limit in self.limits.items()},
            "allow": {self.actions[action]: formula.text for action, formula in self.allow.items()},
            "observed": [self.actions[action] for action in self.observed or ()],
        }
        required = {"classes": list(self.classes), "actions": list(self.actions), "costs": cells}
        return required | {key: value for key, value in optional.items() if value}


def load_cost_file(path: str) -> CostFile:
    return parse_cost_file(*read_whole(path, MOST_BYTES + 1))


def parse_cost_file(data: bytes, source: str) -> CostFile:
    root = read_document(data, source)
    keys = root.as_mapping("the cost file")
    for key, entry in keys.items():
        if key not in _KEYS:
            raise entry.error(f"{quoted(key)} is not a key of a cost file", choices(key, _KEYS, "keys"))
    params = _read_params(_section(root, "params"))
    grid = read_grid(root, params)
    limits = grid.actions.some(_section(root, "limits"), "limits")
    allow = grid.actions.some(_section(root, "allow"), "allow")
    return CostFile(
        source,
        grid,
        params,
        priors=_read_priors(_section(root, "priors"), grid.classes),
        limits={
            action: read_limit(entry.as_text("a limit"), entry.place)
            for action, entry in sorted(limits.items())
        },
        allow={action: _read_condition(entry, params) for action, entry in sorted(allow.items())},
        observed=_read_observed(keys["observed"], grid.actions) if "observed" in keys else None,
        currency=keys["currency"].as_text("currency") if "currency" in keys else None,
    )


def _section(root: Entry, key: str) -> Entry:
    """An optional mapping. With all its lines commented out, it is as good as absent."""
    entry = root.as_mapping("the cost file").get(key)
    return entry if entry and entry.value else Entry({}, root.source, root.line)


def _read_params(entry: Entry) -> dict[str, Formula]:
    texts = {}
    for name, value in entry.as_mapping("params").items():
        if not name.isidentifier() or keyword.iskeyword(name):
            hint = "use letters, digits and _, and no word of Python's, such as if or lambda"
            raise value.error(f"a formula could not use the param name {quoted(name)}", hint)
        texts[name] = value.as_text(f"the param {name}"), value.place
    return _parse_params(texts)


def _parse_params(texts: Mapping[str, tuple[str, Place]]) -> dict[str, Formula]:
    params: dict[str, Formula] = {}
    for name, (text, place) in texts.items():
        formula = read_formula(text, place, params)
        for leaf in formula.leaves():
            if isinstance(leaf, Column) and leaf.name in texts:
                message = f"the param {name} uses {leaf.name} before it is defined"
                raise BayescostError(message, place, "a param may use the params above it")
        params[name] = formula
    return params


def _read_condition(entry: Entry, params: Mapping[str, Formula]) -> Formula:
    text = entry.as_text("a condition")
    return read_formula(_TRUTH_WORDS.get(text.lower(), text), entry.place, params)


def _read_observed(entry: Entry, actions: Axis) -> tuple[int, ...]:
    names = read_names(entry, "observed")
    if not names:
        raise entry.error("observed lists no action, so no label would count")
    return tuple(actions.index(name, entry.place) for name in names)


def _read_priors(entry: Entry, classes: Axis) -> Priors:
    keys = entry.as_mapping("priors")
    for key, value in keys.items():
        if key not in ("train", "deploy"):
            hint = "put the shares under train (what the scores assume) or deploy (what holds now)"
            raise value.error(f"{quoted(key)} is not a key of priors", hint)
    train = read_shares(keys["train"], classes, "priors.train") if "train" in keys else None
    if train is not None and not train.all():
        raise keys["train"].error(
            "a share in priors.train is 0", "scores can say nothing of a class never seen"
        )
    if "deploy" not in keys:
        return Priors(train, place=entry.place)
    deploy = keys["deploy"]
    if isinstance(deploy.value, str) and deploy.value.lower() != "uniform":
        if deploy.value.lower() != "estimate":
            raise deploy.error("priors.deploy must give each class's share, or be uniform or estimate")
        return Priors(train, estimate=True, place=entry.place)
    return Priors(train, read_shares(deploy, classes, "priors.deploy"), place=entry.place)
