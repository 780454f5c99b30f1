"""What `fit --treatment` tells the user: whether the actions matter, and whether it matters who gets them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import listed
from bayescost_cli.report.document import Block, Paragraph, Section, TextTable

if TYPE_CHECKING:
    from bayescost_cli.models.fitting.uplift.effects import Effects

_MOST_CLASSES = 10


def summarize_uplift(found: "Effects", classes: Sequence[str]) -> Section:
    return Section("Effects of the actions", list(_blocks(found, classes)))


def _blocks(found: "Effects", classes: Sequence[str]) -> Iterator[Block]:
    actions = [effect.action for effect in found.effects]
    yield Paragraph(f"Actions: {', '.join(actions)}")
    if not found.differ:
        yield Paragraph(
            "No action changes the outcome beyond chance, so all get the same posteriors, and targeting "
            "does not beat the best single action."
        )
        return
    targets = dict(zip(classes, found.targeting, strict=True))
    rows = [
        (
            name,
            actions[each.action],
            percent(each.share),
            percent(each.share + each.gain),
            f"{100 * each.interval[0]:z.1f} to {100 * each.interval[1]:z.1f}",
        )
        for name, each in sorted(targets.items(), key=lambda item: -item[1].interval[0])[:_MOST_CLASSES]
    ]
    yield TextTable(
        ("For more of", "Best single action", "Its share", "Targeted", "Gain, 95% interval"), rows, 2
    )
    if beaten := [name for name, each in targets.items() if each.interval[0] > 0]:
        yield Paragraph(
            "On held-out rows, targeting beats the best single action beyond chance, "
            f"when the aim is more of {listed(beaten, 5)}."
        )
    else:
        yield Paragraph("On held-out rows, targeting does not beat the best single action beyond chance.")
    yield Paragraph(
        "That leaves the costs aside, and sparing a costly action can pay in itself. For money, give "
        "--held-out to report, with --prob-pattern 'posterior_{}_{action}', --decided and --propensity.",
        "note",
    )
