"""The classes' shares in training and in use."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np

from bayescost_cli.core.digits import figure, percent
from bayescost_cli.report.document import Paragraph, largest, rest, table
from bayescost_cli.report.schema import ClassName
from bayescost_cli.report.topic import Part, Passage, Report, Room, Topic, all_agree, common


class Priors(TypedDict):
    train: dict[ClassName, float] | None
    deploy: dict[ClassName, float]
    estimated: bool
    converged: bool | None


class Keys(TypedDict):
    priors: Priors | None


def _words(report: Report, room: Room) -> Iterator[Passage]:
    if not (priors := report.summary["priors"]):
        return
    deploy, train = priors["deploy"], priors["train"] or {}
    classes = largest(deploy, room.most_rows)
    figures = {
        "In training": [percent(train.get(name)) for name in classes],
        "Estimated now" if priors["estimated"] else "Now": [percent(deploy[name]) for name in classes],
    }
    others = rest(len(deploy) - len(classes), "rarer class", "rarer classes")
    blocks = [table({"Class": classes}, figures), *others]
    if priors["converged"] is False:
        blocks.append(Paragraph("The estimate did not settle, so do not rely on it.", "warning"))
    yield Passage("priors" if priors["estimated"] else "priors/detail", blocks, "Priors")


def _merged(parts: Sequence[Part], notes: list[str]) -> Priors | None:
    priors = [priors for part in parts if (priors := part.setting["priors"])]
    if len(priors) < len(parts):
        return None
    is_estimated = any(each["estimated"] for each in priors)
    if len(parts) == 1 or (all_agree(priors) and not is_estimated):
        return priors[0]
    notes.append(f"Each run {'estimated' if is_estimated else 'had'} its own priors; these are their mean")
    classes, weights = parts[0].setting["classes"], [part.weight for part in parts]
    shares = [[each["deploy"][name] for name in classes] for each in priors]
    means = np.average(shares, axis=0, weights=weights if any(weights) else None)
    return {
        "train": common(each["train"] for each in priors),
        "deploy": {name: figure(mean) or 0.0 for name, mean in zip(classes, means, strict=True)},
        "estimated": is_estimated,
        "converged": all(each["converged"] is not False for each in priors) if is_estimated else None,
    }


TOPIC = Topic(
    whole_figures=lambda whole, _: Keys(priors=whole.setting["priors"]),
    words=_words,
    merge=lambda merge: Keys(priors=_merged(merge.parts, merge.notes)),
)
