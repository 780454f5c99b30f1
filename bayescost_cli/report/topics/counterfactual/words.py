"""Did it pay, and what would the rule have cost?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from bayescost_cli.core.digits import DASH, column, money, percent
from bayescost_cli.core.errors import counted
from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.document import Block, Paragraph, intervals, largest, rest, table
from bayescost_cli.report.schema import Amount, Path, Summary, spell
from bayescost_cli.report.topic import Passage, Report, Room
from bayescost_cli.report.topics.counterfactual.estimates import NEGLIGIBLE_SHARE
from bayescost_cli.report.topics.counterfactual.figures import TINY_PROPENSITY, Alternative, Counterfactual
from bayescost_cli.report.topics.periods import timeline_of

_MOST_ACTIONS_IN_HEADLINE = 4
_MOST_NAMES = 3

_Saving = Literal["taken_saves", "rule_saves"]
_GROUP_SAVINGS: dict[_Saving, str] = {
    "taken_saves": "the actions taken saved",
    "rule_saves": "the rule would have saved",
}


class _Policy(NamedTuple):
    name: str  # in a table
    phrase: str  # in a sentence
    path: Path
    figures: Alternative


def _headline(report: Report, found: Counterfactual) -> Iterator[Block]:
    say = _Wording(report.summary["currency"], float(report.whole.sums["counterfactual_weight_powers"][0]))
    constants = [each for each in _constants(found) if each.figures["total"] is not None]
    best = min(constants, key=_total, default=None)
    if len(constants) > _MOST_ACTIONS_IN_HEADLINE:
        constants = [each for each in constants if each is constants[0] or each is best]
    sentences = []
    if found["taken"]["total"] is not None:
        rows = counted(found["rows"], "row")
        sentences.append(f"The actions taken in {rows} {say.came_to(found['taken'])}.")
        sentences += say.savings("They", [(c.phrase, c.figures["taken_saves"]) for c in constants])
    paragraphs = [sentences] if sentences else []
    if (rule := found["rule"]) and rule["total"] is not None:
        others: list[tuple[str, Amount | None]] = [("the actions taken", _reversed(rule["taken_saves"]))]
        others += [
            (c.phrase, c.figures["rule_saves"]) for c in (*_current(found), best, *_challengers(found)) if c
        ]
        opening = f"The rule would have {say.came_to(rule)}{say.interval(rule)}."
        paragraphs.append([opening, *say.savings("It would have", others)])
        paragraphs[-1] += _bounds_kept(report.summary["run"]["costs"], bool(found["versus"]))
    elif best and not paragraphs:
        outcome = f"{say.came_to(best.figures)}{say.interval(best.figures)}"
        paragraphs.append([f"{best.phrase[0].upper()}{best.phrase[1:]} would have {outcome}."])
    if (current := found["current"]) and current["total"] is not None:
        outcome = f"{say.came_to(current)}{say.interval(current)}"
        against = say.savings("They would have", [("the actions taken", _reversed(current["taken_saves"]))])
        paragraphs.append([f"The current decisions would have {outcome}.", *against])
    if not best and not (rule and rule["total"] is not None):
        paragraphs.append(["This log cannot tell what other decisions would have cost."])
    for position, each in enumerate(paragraphs):
        yield Paragraph(" ".join(each), "plain" if position else "lead")


def _bounds_kept(file: Mapping[str, Any] | None, is_contest: bool) -> Iterator[str]:
    if file is None:
        yield "The merged runs had different cost files, so it need not keep the bounds of any one."
        return
    constraints = file.get("constraints", {}).values()
    if not is_contest and any("price" in each and not each.get("hard") for each in constraints):
        yield "It pays the cost file's prices, which need not keep it within the bounds on these rows."
    elif constraints or "limits" in file:
        yield "It keeps the cost file's bounds, which the log or a single action may not."


class _Wording(NamedTuple):
    currency: str | None
    weight: float  # of the judged rows, which turns a mean into a total

    def came_to(self, amount: Amount) -> str:
        total = amount["total"] or 0
        return f"{'gained' if total < 0 else 'cost'} {money(abs(total), self.currency)}"

    def savings(self, who: str, savings: Sequence[tuple[str, Amount | None]]) -> Iterator[str]:
        for phrase, saving in savings:
            if saving is None or (total := saving["total"]) is None:
                continue
            if saving["interval"] == (0, 0):
                yield f"That is the same as {phrase}."
                continue
            low, high = saving["interval"] or (0, 0)
            doubt = ", which is within chance" if low <= 0 <= high else ""
            if saving["interval"] is None:
                doubt = ", but the log is too thin to rule out chance"
            verb, size = "saved" if total >= 0 else "lost", money(abs(total), self.currency)
            yield f"{who} {verb} {size} against {phrase}{doubt or self.interval(saving)}."

    def interval(self, amount: Amount) -> str:
        """It is of the total's size, as the sentence gives its sign in words."""
        if not (total := amount["total"]) or not amount["interval"]:
            return ""
        low, high = sorted(end * math.copysign(self.weight, total) for end in amount["interval"])
        return f" (95% interval {intervals([(low, high)], [total])[0]})"


def _reversed(saving: Amount) -> Amount:
    total, mean, interval = saving["total"], saving["mean"], saving["interval"]
    return {
        "total": total and -total,
        "mean": mean and -mean,
        "interval": interval and (-interval[1], -interval[0]),
    }


def passages(report: Report, room: Room) -> Iterator[Passage]:
    if report.whole.rows and (found := report.summary["counterfactual"]):
        yield Passage("answer/costs", _headline(report, found))
        yield Passage("counterfactual", _tables(report.summary, found, room.most_rows), "Did it pay")
        yield Passage("groups/counterfactual", _group_tables(report.summary, room.most_rows))


def _tables(summary: Summary, found: Counterfactual, most_rows: int) -> Iterator[Block]:
    constants = _constants(found)
    shown = largest(constants, [-_total(each) for each in constants], most_rows)
    policies = [*_rule(found), *_current(found), *_challengers(found), *shown]
    amounts = [found["taken"], *(each.figures for each in policies)]
    if any(amount["total"] is not None for amount in amounts):
        names = ["Actions taken", *(each.name for each in policies)]
        totals = {"Total": column(amount["total"] for amount in amounts)}
        yield table({summary["currency"] or "": names}, totals | _per_row("Cost per row", amounts))
    yield from _saving_table(policies, "taken_saves", "The actions taken saved")
    yield from _saving_table(policies, "rule_saves", "The rule would save")
    yield from rest(len(constants) - len(shown), "costlier action")
    yield from (Paragraph(f"{text[0].upper()}{text[1:]}.", "note") for text in _notes(summary, found))


def _saving_table(policies: Sequence[_Policy], figure: _Saving, title: str) -> Iterator[Block]:
    known = {p.name: saving for p in policies if (saving := p.figures[figure]) and saving["mean"] is not None}
    if known:
        yield table({"Against": list(known)}, _per_row(f"{title}, per row", list(known.values())))


def _per_row(title: str, amounts: Sequence[Amount | None]) -> dict[str, Sequence[str]]:
    means = [amount and amount["mean"] for amount in amounts]
    return {title: column(means), "95% interval": intervals([a and a["interval"] for a in amounts], means)}


def _notes(summary: Summary, found: Counterfactual) -> Iterator[str]:
    yield from _gaps(summary, found)
    if reason := found["taken"]["total"] is None and summary["undefined"].get("counterfactual.taken"):
        yield f"no figure for the actions taken: {reason}"
    if left_out := summary["rows"] - found["rows"]:
        yield f"left out for want of a label: {counted(left_out, 'row')}"
    if (summary["run"]["costs"] or {}).get("allow"):
        yield "under Always, a row that may not get the action takes its first open one"
    if "weight" in summary["columns"]:
        yield "totals are weighted, and a figure per row is per unit of weight"
    yield (
        "these estimates assume that the propensities are the true chances, that one row's action changed no "
        "other row's outcome, and that no scores were fitted on these labels, unless held out"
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
    for policy in (*_rule(found), *_current(found), *_challengers(found), *_constants(found)):
        for what, path in (("figure", policy.path), ("interval", (*policy.path, "interval"))):
            if reason := summary["undefined"].get(spell(("counterfactual", *path))):
                lacking[what, reason].append(policy.phrase)
    for (what, reason), phrases in list(lacking.items())[: 2 * _MOST_NAMES]:
        others = f" or {len(phrases) - _MOST_NAMES:,} more" if len(phrases) > _MOST_NAMES else ""
        yield f"no {what} for {' or '.join(phrases[:_MOST_NAMES])}{others}: {reason}"


def _group_tables(summary: Summary, most_rows: int) -> Iterator[Block]:
    """Every group is held against the first action, which is most often to do nothing."""
    groups = {name: found for name, g in (summary["groups"] or {}).items() if (found := g["counterfactual"])}
    names = list(groups)
    if not timeline_of(summary):
        names = largest(names, [found["rows"] for found in groups.values()], most_rows)
    first, by = summary["actions"][0], JOINT.join(summary["columns"].get("by", ()))
    for figure, what in _GROUP_SAVINGS.items():
        columns = _per_row("Per row", [groups[name]["always"][first][figure] for name in names])
        if set(columns["Per row"]) - {DASH}:
            yield Paragraph(f"What {what} in each group, against always choosing {first}:")
            yield table({by: [name or "(empty)" for name in names]}, columns)


def _rule(found: Counterfactual) -> list[_Policy]:
    return [_Policy("The rule", "the rule", ("rule",), found["rule"])] if found["rule"] else []


def _current(found: Counterfactual) -> list[_Policy]:
    current = found["current"]
    return [_Policy("Current decisions", "the current decisions", ("current",), current)] if current else []


def _challengers(found: Counterfactual) -> list[_Policy]:
    """The cheapest comes first."""
    policies = (
        _Policy(f"The rule on {name}", f"the rule on {name}", ("versus", name), figures)
        for name, figures in (found["versus"] or {}).items()
    )
    return sorted(policies, key=_total)


def _constants(found: Counterfactual) -> list[_Policy]:
    return [
        _Policy(f"Always {action}", f"always choosing {action}", ("always", action), figures)
        for action, figures in found["always"].items()
    ]


def _total(policy: _Policy) -> float:
    total = policy.figures["total"]
    return float("inf") if total is None else total
