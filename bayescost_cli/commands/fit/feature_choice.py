"""Which columns `fit` reads as features, by their names and then by their cells, and why not the others."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from bayescost_cli.core import flags
from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError, UsageError, listed, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import fold
from bayescost_cli.inputs import output_columns as added
from bayescost_cli.inputs.keys import is_named_like_an_id
from bayescost_cli.tables.header import Header

_OWN_COLUMNS = added.DECISION, added.EXPECTED_COST, added.RUNNER_UP, added.MOST_PROBABLE, added.REALIZED_COST
_OWN_FAMILIES = (added.COST_OF, added.POSTERIOR_OF)
_ROLES = {
    "weight": "the weights",
    "id": "the id",
    "decided": "the actions taken",
    "group": "the groups",
    "propensity": "the propensities",
}
EMPTY = "is empty"
ID = "looks like an id"
FREE_TEXT = "free text"
WITH_UNITS = "numbers with a unit"
COUNTER = "counts the rows"
REPEATED_NAME = "its name is repeated"
CURES = {
    FREE_TEXT: "if it matters, make columns of numbers or categories from it",
    WITH_UNITS: "move the unit into the column's name",
    COUNTER: "if it is a quantity, and not just the table's order, name it in --features",
    REPEATED_NAME: "give each column a name of its own",
}
"""For the reasons that may cost money."""
_LEAST_SHARE_OF_SINGLES = 0.9
_LEAST_SHARE_PRESENT = 0.99  # a column with more gaps may tell something by where they are
_FEWEST_TO_LEARN_FROM = 5  # rows of one category
_MANY_VALUES = 50
_LOOKED_AT = 200
_STANDARD_ERRORS = 4.0
_QUANTITY = re.compile(
    r"[-+~]?\d[\d.,]*\s?[^\W\d_][^\d\s]{0,9}|[A-Z]{3} -?\d[\d.,]*[.,]\d+|-?\d[\d.,]*\s?°\w?"
)


@frozen
class FeatureOptions:
    features: Sequence[str] = flags.listed("A,B", "Use only these columns; by default all but the label.")
    exclude: Sequence[str] = flags.listed("A,B", "Do not use these columns.")
    categorical: Sequence[str] = flags.listed("A,B", "Read these columns as names, even if they are numbers.")


@frozen
class FeatureChoice:
    columns: list[int]
    categorical: set[int]
    insisted: set[int]  # named by the user, so never left out
    left_out: dict[int, str]  # with the reason
    unused: list[int]  # the table's own columns that have no other part in the job


def choose_features(
    header: Header, options: FeatureOptions, roles: Mapping[str, int], label: str
) -> FeatureChoice:
    """`roles` are the columns that the job reads as the label, the weights and so on."""
    named, excluded, categorical = (
        {header.find(name, f"--{flag}") for name in names} for flag, names in vars(options).items()
    )
    if roles.get("label") in named:
        raise UsageError(f"--features names the label {quoted(label)}, which a model must not see")
    if both := sorted(named & excluded):
        raise UsageError(f"--features and --exclude both name {listed(header.columns[c] for c in both)}")
    reasons = _reasons_to_leave_out(header, roles, label)
    own = header.columns.own
    taken = {*_own_output(header), *(column for role, column in roles.items() if role != "id")}
    if named:
        if strays := sorted(categorical - named - {roles.get("label")}):
            names = listed(header.columns[column] for column in strays)
            raise UsageError(f"--categorical names {names}, which --features does not")
        return FeatureChoice(sorted(named), categorical, named, {}, sorted({*own} - named - taken))
    others = [c for c in own if c not in excluded and c != roles.get("label")]
    left_out = {column: reasons[column] for column in others if column in reasons}
    columns = [column for column in others if column not in left_out]
    if not columns:
        raise no_features(header, left_out)
    return FeatureChoice(columns, categorical, categorical, left_out, sorted({*own} - {*columns} - taken))


def no_features(header: Header, left_out: Mapping[int, str]) -> BayescostError:
    if not left_out:
        return BayescostError("there is no column to use as a feature")
    reasons = ", ".join(f"{quoted(header.columns[c])} ({why})" for c, why in list(left_out.items())[:5])
    return BayescostError(f"no feature remains without {reasons}", hint="name some anyway with --features")


def _reasons_to_leave_out(header: Header, roles: Mapping[str, int], label: str) -> dict[int, str]:
    reasons = dict.fromkeys(_own_output(header), "written by bayescost")
    reasons |= dict.fromkeys(header.positions(label), "named like the label")
    if (nested := header.columns.fields.get(roles.get("label", -1))) is not None:
        reasons[nested.column] = "holds the label"
    counts = Counter(header.columns)
    for column, name in enumerate(header.columns):
        if not name.strip():
            reasons[column] = "has no name"
        elif counts[name] > 1:
            reasons[column] = REPEATED_NAME
    return reasons | {roles[role]: reason for role, reason in _ROLES.items() if role in roles}


def _own_output(header: Header) -> list[int]:
    """Also under a `--prefix`, which shows in the pair of columns that `decide` always writes."""
    names = [fold(name) for name in header.columns]
    prefixes = added.earlier_prefixes(names)
    whole = {prefix + name for prefix in prefixes for name in _OWN_COLUMNS}
    # By itself, a margin is more likely a profit.
    whole |= {prefix + "margin" for prefix in prefixes if prefix + "runner_up" in names}
    for prefix in (prefix for prefix in prefixes if prefix + added.DECISION in names):
        later = names[names.index(prefix + added.DECISION) :]  # before it, such a column is the user's own
        whole |= {prefix + name for name in (*added.REASONS, added.PROPENSITY)}.intersection(later)
    starts = tuple(prefix + family for prefix in prefixes for family in _OWN_FAMILIES)
    return [column for column, name in enumerate(names) if name in whole or name.startswith(starts)]


def has_units(texts: Sequence[str]) -> bool:
    return _mostly([_QUANTITY.fullmatch(text) is not None for text in texts[:_LOOKED_AT]], 0.9)


def why_not_categories(name: str, codes: Floats, texts: Sequence[str]) -> str | None:
    """`texts` are the different values."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    if counts.sum() < max(2, _LEAST_SHARE_PRESENT * len(codes)):
        return None
    is_unique = np.count_nonzero(counts == 1) >= _LEAST_SHARE_OF_SINGLES * len(codes)
    is_thin = counts[counts < _FEWEST_TO_LEARN_FROM].sum() >= _LEAST_SHARE_OF_SINGLES * len(codes)
    if not is_unique and not (is_thin and len(counts) > max(len(codes) / 2, _MANY_VALUES)):
        return None
    if is_named_like_an_id(name):
        return ID
    if has_units(texts):
        return WITH_UNITS
    is_prose = [" " in text or not any(map(str.isdigit, text)) for text in texts[:_LOOKED_AT]]
    return FREE_TEXT if _mostly(is_prose, 0.5) else ID


def why_not_numbers(name: str, values: Floats, labels: Indices) -> str | None:
    """`labels` are negative where there is none."""
    present = values[~np.isnan(values)]
    if len(present) < max(2, _LEAST_SHARE_PRESENT * len(values)) or (present != present.round()).any():
        return None
    different = len(np.unique(present))
    if is_named_like_an_id(name) and different > len(present) / 2:
        return ID
    if different < len(present) or np.ptp(present) >= len(values):
        return None
    known = (labels >= 0) & ~np.isnan(values)
    return COUNTER if _goes_with(values[known], labels[known]) else ID


def _goes_with(values: Floats, labels: Indices) -> bool:
    """Whether some class's mean differs from the others' far beyond chance."""
    sizes = np.bincount(labels)
    sums = np.bincount(labels, values - values.mean())
    return bool((sums**2 > _STANDARD_ERRORS**2 * values.var() * sizes * (1 - sizes / len(labels))).any())


def _mostly(facts: Sequence[bool], share: float) -> bool:
    return sum(facts) > share * len(facts)
