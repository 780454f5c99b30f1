"""The summary as sentences and tables, in the order that people ask for them."""

from bayescost_cli.core.texts import JOINT
from bayescost_cli.report.document import Paragraph, Section
from bayescost_cli.report.schema import Summary
from bayescost_cli.report.topics import exploring, groups, limits, priors, sources, sweep, versus
from bayescost_cli.report.topics.calibration.words import verdict
from bayescost_cli.report.topics.constraints import words as constraints
from bayescost_cli.report.topics.costs.headline import headline
from bayescost_cli.report.topics.costs.words import cost_table
from bayescost_cli.report.topics.counterfactual import words as counterfactual
from bayescost_cli.report.topics.drift import figures as drift
from bayescost_cli.report.topics.outcomes.rate_words import rates_table
from bayescost_cli.report.topics.outcomes.words import cells_table, confusion_table, decisions_table


def sections_of(summary: Summary, most_rows: int, is_stored: bool = False) -> list[Section]:
    """A stored report is read later, so it also repeats the warnings and says what made it."""
    warnings = [Paragraph(f"Warning: {text}.", "warning") for text in summary["warnings"] if is_stored]
    sections = [
        Section(None, [*versus.headline(summary), *headline(summary), *verdict(summary), *warnings], "answer")
    ]
    if summary["rows"]:
        by = JOINT.join(summary["columns"].get("by", ()))
        sections += [
            Section("Did it pay", list(counterfactual.tables(summary, most_rows)), "counterfactual"),
            Section("Champion and challengers", list(versus.words(summary)), "versus"),
            Section("Cost", list(cost_table(summary)), "costs"),
            Section("Decisions", list(decisions_table(summary, most_rows)), "decisions"),
            Section("Decisions by true class", list(confusion_table(summary)), "confusion"),
            Section("Sensitivity and precision", list(rates_table(summary, most_rows // 3)), "rates"),
            Section("Limits", list(limits.words(summary)), "limits"),
            Section("Constraints", list(constraints.words(summary, most_rows)), "constraints"),
            Section("Exploring", list(exploring.words(summary)), "exploring"),
            Section("Where the cost comes from", list(cells_table(summary, most_rows // 3)), "cells"),
            *sweep.sections(summary, most_rows),
            Section("Drift", list(drift.words(summary, most_rows // 3)), "drift"),
            Section("Priors", list(priors.words(summary, most_rows)), "priors"),
            Section(
                f"By {by}",
                [*groups.words(summary, by, most_rows), *counterfactual.group_tables(summary, by, most_rows)],
                "groups",
            ),
        ]
    sections.append(Section("What was read", list(sources.words(summary, is_stored)), "sources"))
    return [section for section in sections if section.blocks]
