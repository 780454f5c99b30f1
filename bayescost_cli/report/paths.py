"""The place of a figure in the JSON report, as gates and the reasons under `undefined` write it."""

import json
import keyword

Path = tuple[str | int, ...]


def spell(path: Path) -> str:
    def of(step: str | int) -> str:
        is_bare = isinstance(step, str) and step.isidentifier() and not keyword.iskeyword(step)
        return f".{step}" if is_bare else f"[{json.dumps(step, ensure_ascii=False)}]"

    return "".join(map(of, path)).removeprefix(".")
