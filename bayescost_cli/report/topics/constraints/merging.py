"""What a merged report says of the constraints, besides their sums."""

from collections.abc import Sequence

from bayescost_cli.core.errors import quoted
from bayescost_cli.report.merging.parts import all_agree
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.topics.constraints.schema import ConstraintFacts, Gap
from bayescost_cli.report.topics.constraints.standing import bounds_add_up, is_per_period


def merged(settings: Sequence[Setting], notes: list[str]) -> dict[str, ConstraintFacts] | None:
    """Those that every run had, and kept in the same way."""
    each, found = [setting["constraints"] or {} for setting in settings], {}
    for name in dict.fromkeys(name for constraints in each for name in constraints):
        facts = [constraints[name] for constraints in each if name in constraints]
        shapes = ((f["kind"], f["side"], f["per"], f["kept_by"]) for f in facts)
        if len(facts) < len(each) or not all_agree(shapes):
            notes.append(f"The constraint {quoted(name)} is left out, as the runs differ in it")
        else:
            found[name] = facts[0] if len(facts) == 1 else _merged_facts(name, facts, notes)
    return found or None


def _merged_facts(name: str, facts: Sequence[ConstraintFacts], notes: list[str]) -> ConstraintFacts:
    first, is_solved = facts[0], facts[0]["kept_by"] == "solving"
    if bounds_add_up(first):
        notes.append(f"Each run met the constraint {quoted(name)} alone: its bounds are added up")
    elif first["kind"] == "sum" and not is_per_period(first):
        notes.append(f"The runs are taken for parts of one, so the bound of {quoted(name)} counts once")
    prices: dict[str, list[float | None]] = {}
    for group, figures in (item for each in facts for item in (each["groups"] or {}).items()):
        prices.setdefault(group, []).append(figures["price"])

    def common(values: Sequence[float | None]) -> float | None:
        """A solved price holds for its own run's rows alone."""
        return values[0] if len(values) == 1 or (all_agree(values) and not is_solved) else None

    groups = {group: common(values) for group, values in prices.items()}
    is_priced = bool(groups) and None not in groups.values() and all(each["groups"] for each in facts)
    return {
        **first,
        "confidence": first["confidence"] if all_agree(each["confidence"] for each in facts) else None,
        "met": True if bounds_add_up(first) and all(each["met"] for each in facts) else None,
        "price": common([each["price"] for each in facts]),
        "group_count": None,
        "binding": sum(map(bool, groups.values())) if is_priced else None,
        "groups": {group: {"price": price} for group, price in groups.items()} or None,
    }


def merged_gap(settings: Sequence[Setting]) -> Gap | None:
    """Each run's gap is against that run's own best, so the merged report claims none."""
    if not all(setting["constraints_cost"] for setting in settings):
        return None
    return settings[0]["constraints_cost"] if len(settings) == 1 else {"gap": None}
