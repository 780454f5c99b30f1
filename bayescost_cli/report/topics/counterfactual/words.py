"""Did it pay, and what would the rule have cost?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from bayescost_cli.core.digits import column, money, percent
from bayescost_cli.core.errors import counted, joined
from bayescost_cli.report.document import Block, Paragraph, capitalized, largest, rest, table, with_intervals
from bayescost_cli.report.schema import Amount, Path, Summary, spell
from bayescost_cli.report.topic import Passage, Report, Room
from bayescost_cli.report.topics.costs.table import notes_on_totals
from bayescost_cli.report.topics.counterfactual.estimates import NEGLIGIBLE_SHARE
from bayescost_cli.report.topics.counterfactual.figures import TINY_PROPENSITY, Alternative, Counterfactual

_MOST_NAMES = 3


class _Policy(NamedTuple):
    name: str  # in a table
    phrase: str  # in a sentence
    path: Path
    figures: Alternative

    @property
    def total(self) -> float:
        return math.inf if self.figures["total"] is None else self.figures["total"]


def _deciders(found: Counterfactual) -> list[_Policy]:
    """Give the policies that choose by row, with the challengers from the cheapest on."""
    rule, current = found["rule"], found["current"]
    own = [
        rule and _Policy("The rule", "the rule", ("rule",), rule),
        current and _Policy("Current decisions", "the current decisions", ("current",), current),
    ]
    challengers = (
        _Policy(f"The rule on {name}", f"the rule on {name}", ("versus", name), figures)
        for name, figures in (found["versus"] or {}).items()
    )
    return [*filter(None, own), *sorted(challengers, key=lambda each: each.total)]


def _constants(found: Counterfactual) -> list[_Policy]:
    return [
        _Policy(f"Always {action}", f"always choosing {action}", ("always", action), figures)
        for action, figures in found["always"].items()
    ]


def _headline(report: Report, found: Counterfactual) -> Iterator[str]:
    """Give a paragraph each to the actions taken, the rule and the current decisions."""
    say, file = partial(_paragraph, report), report.whole.cost_file
    known = [each for each in _constants(found) if each.total < math.inf]
    best, deciders = sorted(known, key=lambda each: each.total)[:1], _deciders(found)
    if has_taken := found["taken"]["total"] is not None:
        # The first action is most often to do nothing.
        savings = {each.phrase: each.figures["taken_saves"] for each in (*known[:1], *best)}
        subject = f"The actions taken in {counted(found['rows'], 'row')}"
        yield say(subject, {**found["taken"], "interval": None}, savings)  # that was paid, and is no estimate
    own = [each for each in deciders if each.path[0] != "versus" and each.total < math.inf]
    for policy in own:
        others: dict[str, Amount | None] = {"the actions taken": _reversed(policy.figures["taken_saves"])}
        is_bounded = policy.path == ("rule",) and file.keys() & {"limits", "constraints"}
        if policy.path == ("rule",):
            others |= {each.phrase: each.figures["rule_saves"] for each in deciders + best * (not is_bounded)}
        text = say(f"{capitalized(policy.phrase)} would have", policy.figures, others)
        yield f"{text} {_how_bounded(file, bool(found['versus']))}" if is_bounded else text
    if best and not (has_taken or own):
        yield say(f"{capitalized(best[0].phrase)} would have", best[0].figures, {})
    if not (best or own):
        yield "This log cannot tell what other decisions would have cost."


def _how_bounded(file: Mapping[str, Any], is_contest: bool) -> str:
    constraints = file.get("constraints", {}).values()
    if not is_contest and any("price" in each and not each.get("hard") for each in constraints):
        return "It pays the cost file's prices, and so may pass a bound on these rows."
    return "It keeps the cost file's bounds, which the actions taken may not."


def _paragraph(report: Report, subject: str, amount: Amount, savings: Mapping[str, Amount | None]) -> str:
    """Say what something cost or gained, and then how that compares, given what it saves against others."""
    weight, is_gain = float(report.whole.sums["counterfactual_weight_powers"][0]), (amount["total"] or 0) < 0

    def size(amount: Amount) -> str:
        return money(abs(amount["total"] or 0), report.summary["currency"])

    def interval(amount: Amount) -> str:
        """It is of the total's size, as the sentence gives its sign in words."""
        total, ends = amount["total"], amount["interval"]
        if not total or not ends or ends[0] == ends[1]:
            return ""
        _, low, high = column([total, *sorted(end * math.copysign(weight, total) for end in ends)])
        return f" (95% interval {low} to {high})"

    sentences = [f"{subject} {'gained' if is_gain else 'cost'} {size(amount)}{interval(amount)}."]
    for phrase, saving in savings.items():
        if saving is None or saving["total"] is None:
            continue
        if saving["interval"] == (0, 0):
            sentences.append(f"That is the same as {phrase}.")
            continue
        low, high = saving["interval"] or (0, 0)
        doubt = ", which could be chance" if low <= 0 <= high else interval(saving)
        way = "more" if (saving["total"] > 0) == is_gain else "less"
        sentences.append(f"{'It' if sentences[1:] else 'That'} is {size(saving)} {way} than {phrase}{doubt}.")
    return " ".join(sentences)


def _reversed(saving: Amount) -> Amount:
    total, mean, ends = saving["total"], saving["mean"], saving["interval"]
    return {"total": total and -total, "mean": mean and -mean, "interval": ends and (-ends[1], -ends[0])}


def passages(report: Report, room: Room) -> Iterator[Passage]:
    if report.whole.rows and (found := report.summary["counterfactual"]):
        lead, *others = _headline(report, found)
        yield Passage("answer/costs", [Paragraph(lead, "lead"), *map(Paragraph, others)])
        yield Passage("counterfactual", _tables(report, found, room.most_rows), "Did it pay")


def _tables(report: Report, found: Counterfactual, most_rows: int) -> Iterator[Block]:
    summary, constants = report.summary, {each.name: each for each in _constants(found)}
    cheapest = largest({name: -each.total for name, each in constants.items()}, most_rows)
    policies = _deciders(found) + [constants[name] for name in cheapest]
    amounts = [found["taken"], *(each.figures for each in policies)]
    if any(amount["total"] is not None for amount in amounts):
        names = ["Actions taken", *(each.name for each in policies)]
        amounts = amounts if report.sign > 0 else list(map(_reversed, amounts))
        totals = {f"Total {report.noun}": column(amount["total"] for amount in amounts)}
        yield table({summary["currency"] or "": names}, totals | with_intervals("Per row", amounts))
    for title, savings in savings_of([each.figures for each in policies]).items():
        against = zip(policies, savings, strict=True)
        if known := {each.name: saving for each, saving in against if saving and saving["mean"] is not None}:
            yield table({"Against": list(known)}, with_intervals(f"{title}, per row", list(known.values())))
    yield from rest(len(constants) - len(cheapest), "costlier action")
    yield from (Paragraph(f"{capitalized(text)}.", "note") for text in _notes(summary, found))
    yield from notes_on_totals(report, cheapest)


def savings_of(others: Sequence[Alternative]) -> dict[str, list[Amount | None]]:
    return {
        "The actions taken saved": [each["taken_saves"] for each in others],
        "The rule would save": [each["rule_saves"] for each in others],
    }


def _notes(summary: Summary, found: Counterfactual) -> Iterator[str]:
    yield from _gaps(summary, found)
    if reason := found["taken"]["total"] is None and summary["undefined"].get("counterfactual.taken"):
        yield f"no figure for the actions taken: {reason}"
    if left_out := summary["rows"] - found["rows"]:
        yield f"left out for want of a label: {counted(left_out, 'row')}"
    yield (
        "this assumes that the propensities are the true chances, that no row's action affected another, "
        "and that no scores were fitted on these labels"
    )


def warnings(report: Report) -> Iterator[str]:
    """A merged report repeats those of its parts instead."""
    summary = report.summary
    if summary["merged"] or not summary["rows"] or not (found := summary["counterfactual"]):
        return
    yield from _gaps(summary, found)
    if tiny := found["tiny_propensities"]:
        yield (
            f"the propensity is below {TINY_PROPENSITY} in {counted(tiny, 'labelled row')}: such a row "
            f"speaks for over {1 / TINY_PROPENSITY:,.0f}, so a few labels can sway the figures"
        )
    missing = found["unlabelled_rows"]
    if found["rows"] and (share := missing / (missing + found["rows"])) > NEGLIGIBLE_SHARE:
        yield (
            f"the counterfactual figures leave out {counted(missing, 'row')} ({percent(share)}) without a "
            "label; they are wrong if the outcome has a part in that, as when only purchases are listed"
        )


def _gaps(summary: Summary, found: Counterfactual) -> Iterator[str]:
    lacking = defaultdict[tuple[str, str], list[str]](list)
    for policy in _deciders(found) + _constants(found):
        for what, path in (("figure", policy.path), ("interval", (*policy.path, "interval"))):
            if reason := summary["undefined"].get(spell(("counterfactual", *path))):
                lacking[what, reason].append(policy.phrase)
    for (what, reason), phrases in list(lacking.items())[: 2 * _MOST_NAMES]:
        yield f"no {what} for {joined(phrases, 'or', _MOST_NAMES)}: {reason}"
