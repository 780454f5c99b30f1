"""A job file: a YAML mapping of long flag names to their values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayescost_cli.commands import COMMANDS, load_command
from bayescost_cli.core.errors import BayescostError, UsageError, choices, quoted
from bayescost_cli.core.flags import Flag
from bayescost_cli.core.flags.forms import Data, Inline
from bayescost_cli.costs.document import MOST_BYTES, Entry, read_document
from bayescost_cli.tables.io.source import STDIN, read_whole

_REFUSED = {
    "output": ("report would replace what decide wrote", "pass -o on the command line"),
    "job": ("one job file cannot name another", "write all the flags in one file"),
}


def with_job_file(typed: Mapping[str, Any], flags: Mapping[str, Flag]) -> dict[str, Any]:
    """Join the typed values to those of the job file that they name."""
    displaced = {other for name in typed for other in flags[name].displaces}
    stored = _read_job_file(typed["job"], flags)
    stored = {name: value for name, value in stored.items() if name not in displaced}
    added = {name: (*stored[name], *typed[name]) for name in stored if name in typed and flags[name].adds_up}
    return {**stored, **typed, **added}


def _read_job_file(path: str, flags: Mapping[str, Flag]) -> dict[str, Any]:
    """The values of those `flags` that it gives. Keys that only other commands take are passed over."""
    data, source = read_whole(path, MOST_BYTES + 1)
    values = {}
    for key, entry in read_document(data, source, "the job file").as_mapping("a job file").items():
        if key in _REFUSED:
            why, cure = _REFUSED[key]
            raise UsageError(f"a job file takes no {key}: {why}", entry.place, cure)
        if key in flags:
            values[key] = _value(flags[key], entry, _folder_of(path))
        elif not any(key in load_command(name).flags for name in COMMANDS):
            hint = choices(key.lstrip("-"), [name for name in flags if name not in _REFUSED], "flags")
            raise UsageError(f"{quoted(key)} is not the long name of a flag", entry.place, hint)
    return values


def _folder_of(path: str) -> Path:
    """A pipe has none, so its paths are relative to the working folder."""
    is_in_a_folder = Path(path).is_file() and not path.startswith(("/dev/", "/proc/"))
    return Path(path).parent if is_in_a_folder else Path()


def _value(flag: Flag, entry: Entry, folder: Path) -> Any:
    try:
        value = flag.take(_data(entry, flag.name))
    except BayescostError as error:
        raise UsageError(error.message, entry.place, error.hint) from None
    if isinstance(value, Inline):
        value.folder = folder
        return value
    if flag.file is None:
        return value
    return _beside(folder, value) if isinstance(value, str) else tuple(_beside(folder, v) for v in value)


def _beside(folder: Path, path: str) -> str:
    return path if path == STDIN else str(folder / Path(path).expanduser())


def _data(entry: Entry, key: str) -> Data:
    if isinstance(entry.value, list):
        return [_data(item, key) for item in entry.value]
    if isinstance(entry.value, dict):
        return {name: _data(item, key) for name, item in entry.value.items()}
    if not entry.value and not entry.is_quoted:
        raise entry.error(f"{key} has no value", "give it one, or remove the line")
    return entry.value
