"""Drift in words."""

from collections.abc import Iterator

from bayescost_cli.core.errors import counted
from bayescost_cli.report.document import Block, Paragraph, TextTable
from bayescost_cli.report.layout import rest
from bayescost_cli.report.schema import Drift, Summary
from bayescost_cli.report.topics.drift.figures import LARGE

_MOST_WARNINGS = 5


def warnings(summary: Summary) -> Iterator[str]:
    for key, reason in summary["reference"]["incomparable"].items() if summary["reference"] else ():
        yield f"drift.{key} cannot be measured: {reason}"
    moved = summary["drift"]["moved"] if summary["drift"] else []
    yield from (f"drift: {text}" for text in moved[:_MOST_WARNINGS])
    if others := moved[_MOST_WARNINGS:]:
        yield f"drift: {len(others):,} more of the features moved; the JSON report lists them"


def _largest_features(drift: Drift, most: int) -> list[tuple[str, float]]:
    indices = ((name, index or 0) for name, index in (drift["features"] or {}).items())
    return sorted(indices, key=lambda pair: -pair[1])[:most]


def words(summary: Summary, most_rows: int) -> Iterator[Block]:
    if not (drift := summary["drift"]):
        return
    reference, features = summary["reference"], _largest_features(drift, most_rows)
    whole = [("Scores", drift["scores"]), ("Decisions", drift["decisions"])]
    rows = [(name, reference["file"], index) for name, index in whole if reference and index is not None]
    if not rows and features and not drift["alarms"]:
        name, index = features[0]
        yield Paragraph(
            f"No feature is plainly unlike the training rows; the largest index is {index:.3f}, of {name}."
        )
        return
    rows += [(name, "training rows", index) for name, index in features]
    if not rows:
        return
    yield from (Paragraph(f"{text[0].upper()}{text[1:]}.", "warning") for text in drift["moved"][:most_rows])
    if not drift["alarms"]:
        is_large = any(index > LARGE for _, _, index in rows)
        excuse = f": with {counted(summary['rows'], 'row')}, chance can give these indices" * is_large
        yield Paragraph(f"Nothing has plainly drifted{excuse}.")
    yield TextTable(["", "Against", "Stability index"], [(*row[:2], f"{row[2]:.3f}") for row in rows], 2)
    yield Paragraph(f"An index under 0.1 is commonly read as stable, and over {LARGE} as drift.", "note")
    yield from rest(len(drift["features"] or ()) - len(features), "steadier feature")
