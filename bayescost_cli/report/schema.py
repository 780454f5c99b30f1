"""What the topics' JSON keys are made of, and how the path of one is written."""

import json
import keyword
from typing import TYPE_CHECKING, Annotated, TypedDict

if TYPE_CHECKING:
    from bayescost_cli.report.contents import Figures as Figures
    from bayescost_cli.report.contents import Setting as Setting
    from bayescost_cli.report.contents import Summary as Summary
else:  # These are made of the topics' keys, so a topic can name them only in an annotation.
    Figures = Setting = Summary = dict

FORMAT = 1

ClassName = Annotated[str, "class"]
ActionName = Annotated[str, "action"]
GroupName = Annotated[str, "group"]
ConstraintName = Annotated[str, "constraint"]
ChallengerName = Annotated[str, "challenger"]
FeatureName = Annotated[str, "feature"]
ParamName = Annotated[str, "param"]
Interval = tuple[float, float]


class Mean(TypedDict):
    mean: float | None
    interval: Interval | None


class Amount(Mean):
    total: float | None


Path = tuple[str | int, ...]


def spell(path: Path) -> str:
    def of(step: str | int) -> str:
        is_bare = isinstance(step, str) and step.isidentifier() and not keyword.iskeyword(step)
        return f".{step}" if is_bare else f"[{json.dumps(step, ensure_ascii=False)}]"

    return "".join(map(of, path)).removeprefix(".")
