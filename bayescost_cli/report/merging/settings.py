"""What a merged report says that is no sum over rows."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import cast

from bayescost_cli.report.contents import TOPICS
from bayescost_cli.report.merging.runs import common_run, differences
from bayescost_cli.report.schema import Setting
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topic import Merge, Part, all_agree


def merged_setting(
    parts: Sequence[Part], fingerprints: list[str], tally: Tally, free_flags: Collection[str]
) -> Setting:
    notes = list(differences(parts, free_flags))
    settings = [part.setting for part in parts]
    columns = defaultdict[str, list[str]](list)
    for role, names in (item for setting in settings for item in setting["columns"].items()):
        columns[role] = list(dict.fromkeys([*columns[role], *names]))
    for role, loss in (("by", "groups are"), ("compare", "current decisions are")):
        is_everywhere = all(role in setting["columns"] for setting in settings)
        if role in columns and not (
            is_everywhere and (role == "compare" or all_agree(s["columns"][role] for s in settings))
        ):
            del columns[role]
            notes.append(f"The {loss} left out, as the runs differ in --{role}")
    earlier = [setting["merged"] for setting in settings if setting["merged"]]
    names = [name for p in parts for name in (p.setting["merged"] or {"reports": [p.name]})["reports"]]
    merged: Setting = {
        **settings[0],
        "columns": dict(columns),
        "warnings": [f"{part.name}: {text}" for part in parts for text in part.setting["warnings"]],
        "run": common_run([setting["run"] for setting in settings]),
    }
    for topic in TOPICS:
        merged |= cast(Setting, topic.merge(Merge(parts, tally, notes)))
    notes = [*(note for before in earlier for note in before["notes"]), *notes]
    merged["merged"] = {"reports": names, "fingerprints": fingerprints, "notes": list(dict.fromkeys(notes))}
    return merged
