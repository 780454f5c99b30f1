"""A cost file's text after pricing: the user's own where that can be kept, or else a clean one."""

import codecs
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from bayescost_cli.commands.price.yaml_text import NotEditableError, YamlText, flow
from bayescost_cli.core.errors import BayescostError, Place, UsageError, Warn, printable, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.costs.document import Entry, decode, read_document
from bayescost_cli.costs.file import CostFile, parse_cost_file
from bayescost_cli.costs.tables import names_a_table
from bayescost_cli.costs.values import read_formula

_ORIGIN = "# bayescost price: "
_EARLIER_ORIGIN = re.compile(f"^{_ORIGIN}.*\n", re.MULTILINE)


@frozen
class CostText:
    file: CostFile
    origin: Sequence[str] = ()  # what the prices were made from

    def written(self, path: str, warn: Warn) -> tuple[bytes, CostFile]:
        """Give the text for a file at this path, and what that text loads as."""
        if names_a_table(path):
            raise UsageError(f"a cost file is YAML, but {quoted(path)} names a table", hint="end it in .yaml")
        folder = Path(path).parent
        if self.file.original is not None:
            with suppress(NotEditableError, yaml.YAMLError, BayescostError):
                data = self._edited(self.file.original, folder)
                loaded = parse_cost_file(data, self.file.source, folder)
                if loaded.resolved() == self.file.resolved():
                    return data, replace(loaded, original=data)
            warn("the cost file could not be changed in place, so it is written afresh, without its comments")
        data = self._headed(_clean(self.file)).encode()
        return data, parse_cost_file(data, self.file.source, folder)

    def _edited(self, original: bytes, folder: Path) -> bytes:
        file, text = self.file, YamlText(decode(original, self.file.source))
        keys = read_document(original, file.source).as_mapping("the cost file")
        for name, entry in _section(keys, "params").items():
            if entry.as_text(name).strip() != file.params[name].text:
                text.set(["params", name], file.params[name].text)
        tables = [(["lookups", n], e, file.lookups[n].path) for n, e in _section(keys, "lookups").items()]
        if "costs" in keys:
            tables.append((["costs"], keys["costs"], file.grid.path))
        for key, entry, path in tables:
            if path and (folder / entry.as_text("a path")).resolve() != Path(path).resolve():
                text.set(key, os.path.relpath(Path(path).resolve(), folder.resolve()))
        known = _section(keys, "constraints")
        for name, entry in known.items():
            _reprice(text, file.constraints[name], entry.as_mapping(name), file.actions)
        if new := {name: _keys(c, file.actions) for name, c in file.constraints.items() if name not in known}:
            _replace_limits(text, keys, new)
        elif not file.limits and _section(keys, "limits"):
            text.remove(["limits"])
        whole = self._headed(text.text).replace("\n", "\r\n" if b"\r\n" in original else "\n")
        return whole.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")

    def _headed(self, text: str) -> str:
        origin = "".join(f"{_ORIGIN}{printable(line)}\n" for line in self.origin)
        return origin + _EARLIER_ORIGIN.sub("", text) if origin else text


def _section(keys: Mapping[str, Entry], key: str) -> dict[str, Entry]:
    return keys[key].as_mapping(key) if key in keys and keys[key].value else {}


def _reprice(
    text: YamlText, constraint: Constraint, old: Mapping[str, Entry], actions: Sequence[str]
) -> None:
    path, new = ["constraints", constraint.name], _keys(constraint, actions)
    bound = old.get("at_most") or old["at_least"]
    if bound.as_text("the bound").strip() != constraint.bound.text:  # by --limit
        text.set(path, new)
        return
    for key in ("price", "aim", "priced_on"):
        if key in new:
            text.set([*path, key], new[key])
        elif key in old:
            text.remove([*path, key])


def _replace_limits(text: YamlText, keys: Mapping[str, Entry], new: Mapping[str, Any]) -> None:
    limits, comments = _section(keys, "limits"), []
    if not (has_section := bool(_section(keys, "constraints"))):
        text.remove(["constraints"])
    if not has_section and limits and limits.keys() <= new.keys():
        text.rename(["limits"], "constraints")
    else:
        comments = text.remove(["limits"])
        if not has_section:
            text.set(["constraints"], new, comments)
            return
    for name, entry in new.items():
        text.set(["constraints", name], entry, comments)
        comments = []


def _keys(constraint: Constraint, actions: Sequence[str]) -> dict[str, Any]:
    keys = constraint.resolved(actions)
    keys["at_most" if constraint.is_at_most else "at_least"] = constraint.bound.text
    for key in ("aim", "confidence"):
        if constraint.is_share and key in keys:
            keys[key] = _as_percent(keys[key])
    return keys


def _as_percent(share: float) -> str | float:
    text = f"{Decimal(repr(share)).scaleb(2).normalize():f}%"
    return text if read_formula(text, Place("")).resolved() == share else share


def _clean(file: CostFile) -> str:
    """Write the file afresh, with its lookups written out."""
    sections = file.resolved()
    if file.constraints:
        sections["constraints"] = {name: _keys(each, file.actions) for name, each in file.constraints.items()}
    lines = []
    for key, value in sections.items():
        if isinstance(value, Mapping):
            lines += [f"{key}:", *(f"  {flow(name)}: {flow(item, '  ')}" for name, item in value.items())]
        else:
            lines.append(f"{key}: {flow(value)}")
    return "\n".join(lines) + "\n"
