"""Which columns `fit` reads as features, as far as the header can tell."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayescost_cli.commands.fit.left_out import REPEATED_NAME
from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, UsageError, listed, quoted
from bayescost_cli.core.texts import fold
from bayescost_cli.inputs import output_columns as added
from bayescost_cli.tables.header import Header

_OWN_COLUMNS = (
    added.DECISION,
    added.EXPECTED_COST,
    added.RUNNER_UP,
    added.MOST_PROBABLE,
    added.REALIZED_COST,
)
_OWN_FAMILIES = (added.COST_OF, added.POSTERIOR_OF)
_ROLES = {
    "weight": "the weights",
    "id": "the id",
    "decided": "the actions taken",
    "group": "the groups",
    "propensity": "the propensities",
}


@dataclass(frozen=True)
class FeatureOptions:
    HEADING = "Features"

    features: Sequence[str] = flags.listed("A,B", "Use only these columns; by default all but the label.")
    exclude: Sequence[str] = flags.listed("A,B", "Do not use these columns.")
    categorical: Sequence[str] = flags.listed(
        "A,B", "Read these columns as names, even if they hold numbers."
    )


@dataclass(frozen=True)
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
        {header.find(name, f"--{flag}") for name in names}
        for flag, names in (
            ("features", options.features),
            ("exclude", options.exclude),
            ("categorical", options.categorical),
        )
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
        return FeatureChoice(
            sorted(named), categorical, named, {}, [c for c in own if c not in named | taken]
        )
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
    return BayescostError(
        f"no feature remains without {reasons}", hint="--features names columns to use anyway"
    )


def _reasons_to_leave_out(header: Header, roles: Mapping[str, int], label: str) -> dict[int, str]:
    reasons = dict.fromkeys(_own_output(header), "written by bayescost")
    reasons |= dict.fromkeys(header.matches(label), "named like the label")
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
