"""A cost file, checked and ready to use."""

import keyword
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import BayescostError, Place, UsageError, as_usage_error, choices, quoted
from bayescost_cli.core.flags.forms import Inline
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANSWER_WORDS, fold, yes_or_no
from bayescost_cli.costs.axis import Axis
from bayescost_cli.costs.constraints import Constraint, read_constraints
from bayescost_cli.costs.document import MOST_BYTES, Entry, read_document
from bayescost_cli.costs.formula.parser import Scope
from bayescost_cli.costs.formula.tree import Column, Formula, leaves_in
from bayescost_cli.costs.grid import Grid, declared, read_grid
from bayescost_cli.costs.lookups import Lookup, read_lookup
from bayescost_cli.costs.tables import names_a_table
from bayescost_cli.costs.values import Limit, read_formula, read_limit, read_names, read_shares
from bayescost_cli.tables.io.source import read_whole

_KEYS = (
    "costs", "miss_cost", "classes", "actions", "rows", "abstain",
    "params", "priors", "limits", "allow", "observed", "currency",
    "unscored", "lookups", "constraints", "truth",
)  # fmt: skip


@frozen
class Priors:
    train: Floats | None = None
    deploy: Floats | None = None
    estimate: bool = False  # `deploy` is to be estimated from the input
    place: Place | None = None

    @property
    def has_deploy(self) -> bool:
        return self.deploy is not None or self.estimate


@frozen
class CostFile:
    source: str
    grid: Grid
    params: Mapping[str, Formula]  # each uses only those before it
    priors: Priors
    limits: Mapping[int, Limit]  # by action
    allow: Mapping[int, Formula]  # by action
    observed: tuple[int, ...] | None
    currency: str | None
    unscored: tuple[int, ...]  # classes that the scorer does not know
    lookups: Mapping[str, Lookup]
    constraints: Mapping[str, Constraint]
    original: bytes | None = None  # the file as the user wrote it, if it is one of YAML

    @property
    def is_number(self) -> bool:
        """Whether the outcome is an amount. Then there are no classes."""
        return not self.classes

    @property
    def outcome_formulas(self) -> list[Formula]:
        """List those whose mean over a row's outcomes may be needed."""
        terms = (term for constraint in self.constraints.values() for term in constraint.expected_formulas)
        return [*filter(None, [self.grid.whole]), *self.grid.formulas.values(), *terms]

    @property
    def scored(self) -> list[int]:
        return [truth for truth in range(len(self.classes)) if truth not in self.unscored]

    @property
    def scored_classes(self) -> list[str]:
        return [self.classes[truth] for truth in self.scored]

    @property
    def files(self) -> tuple[str, ...]:
        """List the paths of the tables that were read for the matrix and the lookups."""
        return tuple(filter(None, [self.grid.path, *(lookup.path for lookup in self.lookups.values())]))

    @property
    def scope(self) -> Scope:
        return Scope(self.params, self.lookups)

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
        with as_usage_error():
            params = _parse_params(texts, self.lookups)
            constraints = {name: c.with_params(params) for name, c in self.constraints.items()}
            return replace(self, params=params, constraints=constraints)

    def with_limits(self, values: Mapping[str, str]) -> "CostFile":
        entries = {name: Entry(text, "--limit", None) for name, text in values.items()}
        with as_usage_error():
            given = _read_limits(Entry(entries, "--limit", None), self.grid.actions)
        return replace(self, limits=dict(sorted({**self.limits, **given}.items())))

    def without_prices(self) -> "CostFile":
        """Give the same bounds, to be solved over the whole input."""
        constraints = {
            name: replace(each, price=None, aim=None, hard=False, confidence=None)
            for name, each in self.constraints.items()
        }
        return replace(self, constraints=constraints)

    def resolved(self) -> dict[str, Any]:
        """The same cost file with overrides applied and lookups written out, as JSON values."""
        shares = {"train": self.priors.train, "deploy": self.priors.deploy}
        priors: dict[str, Any] = {
            key: dict(zip(self.classes, value.tolist(), strict=True))
            for key, value in shares.items()
            if value is not None
        }
        optional = {
            "currency": self.currency,
            "params": {name: formula.resolved() for name, formula in self.params.items()},
            "lookups": {name: dict(lookup.written) for name, lookup in self.lookups.items()},
            "priors": priors | {"deploy": "estimate"} if self.priors.estimate else priors,
            "limits": {self.actions[action]: limit.text for action, limit in self.limits.items()},
            "allow": {self.actions[action]: formula.text for action, formula in self.allow.items()},
            "observed": [self.actions[action] for action in self.observed or ()],
            "unscored": [self.classes[truth] for truth in self.unscored],
            "constraints": {name: c.resolved(self.actions) for name, c in self.constraints.items()},
        }
        return self.grid.resolved() | {key: value for key, value in optional.items() if value}


def load_cost_file(given: str) -> CostFile:
    """Load a cost file by its path, a matrix by its table's path, or the text that stands for a file."""
    if isinstance(given, Inline):
        return parse_cost_file(given.encode(errors="surrogateescape"), "--costs", given.folder)
    if names_a_table(given):
        return _cost_file(Entry({"costs": Entry(given, given, None)}, given, None), Path())
    if ": " in given and not Path(given).exists():
        raise BayescostError("there is no such file", Place(given), "put a cost file's text in {braces}")
    data, source = read_whole(given, MOST_BYTES + 1)
    return replace(parse_cost_file(data, source, Path(given).parent), original=data)


def parse_cost_file(data: bytes, source: str, folder: Path | None = None) -> CostFile:
    """The tables that it names are sought from `folder`. Without one, no file is opened."""
    return _cost_file(read_document(data, source), folder)


def _cost_file(root: Entry, folder: Path | None) -> CostFile:
    keys = root.with_keys(_KEYS, "a cost file")
    names = [*declared(keys, "classes"), *declared(keys, "actions")]
    lookups = {
        name: read_lookup(name, entry, folder, names)
        for name, entry in _named(root, "lookups", "lookup").items()
    }
    texts = {
        name: (entry.as_text(f"the param {name}"), entry.place)
        for name, entry in _named(root, "params", "param").items()
    }
    params = _parse_params(texts, lookups)
    scope = Scope(params, lookups)
    grid = read_grid(root, scope, folder)
    allow = grid.actions.some(_section(root, "allow"), "allow")
    unscored = _read_unscored(keys["unscored"], grid.classes) if "unscored" in keys else ()
    return CostFile(
        root.source,
        grid,
        params,
        priors=_read_priors(_section(root, "priors"), grid.classes, unscored),
        limits=_read_limits(_section(root, "limits"), grid.actions),
        allow={action: _read_condition(entry, scope) for action, entry in sorted(allow.items())},
        observed=_read_observed(keys["observed"], grid.actions) if "observed" in keys else None,
        currency=keys["currency"].as_text("currency") if "currency" in keys else None,
        unscored=unscored,
        lookups=lookups,
        constraints=read_constraints(_section(root, "constraints"), scope.over(grid.classes, grid.actions)),
    )


def _section(root: Entry, key: str) -> Entry:
    """An optional mapping. With all its lines commented out, it is as good as absent."""
    entry = root.as_mapping("the cost file").get(key)
    return entry if entry and entry.value else Entry({}, root.source, root.line)


def _named(root: Entry, key: str, noun: str) -> dict[str, Entry]:
    """A section whose keys are names for formulas to use."""
    entries = _section(root, key).as_mapping(key)
    for name, entry in entries.items():
        if not name.isidentifier() or keyword.iskeyword(name):
            hint = "use letters, digits and _, and no word of Python's, such as if or lambda"
            raise entry.error(f"a formula could not use the {noun} name {quoted(name)}", hint)
    return entries


def _parse_params(
    texts: Mapping[str, tuple[str, Place]], lookups: Mapping[str, Lookup]
) -> dict[str, Formula]:
    params: dict[str, Formula] = {}
    for name, (text, place) in texts.items():
        formula = read_formula(text, place, Scope(params, lookups))
        for leaf in leaves_in([formula], Column):
            if leaf.name in texts:
                message = f"the param {name} uses {leaf.name} before it is defined"
                raise BayescostError(message, place, "a param may use the params above it")
        params[name] = formula
    return params


def _read_limits(section: Entry, actions: Axis) -> dict[int, Limit]:
    entries = sorted(actions.some(section, "limits").items())
    return {action: read_limit(entry.as_text("a limit"), entry.place) for action, entry in entries}


def _read_condition(entry: Entry, scope: Scope) -> Formula:
    text = entry.as_text("a condition")
    if fold(text) in ANSWER_WORDS and text not in scope.params:  # t and f are likelier columns
        text = "1" if yes_or_no(text) else "0"
    return read_formula(text, entry.place, scope)


def _read_observed(entry: Entry, actions: Axis) -> tuple[int, ...]:
    if not (names := read_names(entry, "observed")):
        raise entry.error("observed lists no action, so no label would count")
    return tuple(actions.index(name, entry.place) for name in names)


def _read_unscored(entry: Entry, classes: Axis) -> tuple[int, ...]:
    names = read_names(entry, "unscored") if entry.value else ()
    unscored = sorted({classes.index(name, entry.place) for name in names})
    if len(classes.names) - len(unscored) < 2:
        raise entry.error("unscored must leave at least two classes for the scores to tell apart")
    return tuple(unscored)


def _read_priors(entry: Entry, classes: Axis, unscored: Collection[int]) -> Priors:
    keys = entry.as_mapping("priors")
    for key, value in keys.items():
        if key not in ("train", "deploy"):
            hint = "put the shares under train (what the scores assume) or deploy (what holds now)"
            raise value.error(f"{quoted(key)} is not a key of priors", hint)
    train = read_shares(keys["train"], classes, "priors.train", unscored) if "train" in keys else None
    if train is not None and not np.delete(train, list(unscored)).all():
        hint = "scores can say nothing of a class never seen"
        raise keys["train"].error("a share in priors.train is 0", hint)
    if (deploy := keys.get("deploy")) is None:
        return Priors(train, place=entry.place)
    if isinstance(deploy.value, str) and deploy.value.lower() != "uniform":
        if deploy.value.lower() != "estimate":
            raise deploy.error("priors.deploy must give each class's share, or be uniform or estimate")
        return Priors(train, estimate=True, place=entry.place)
    shares = read_shares(deploy, classes, "priors.deploy", unscored)
    if not np.delete(shares, list(unscored)).any():
        raise deploy.error("priors.deploy gives every scored class a share of 0")
    return Priors(train, shares, place=entry.place)
