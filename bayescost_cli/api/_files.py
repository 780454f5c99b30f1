"""Cost files and model files as objects."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayescost_cli.api._calls import MAPPING_NAME, as_text, calling
from bayescost_cli.commands.price.cost_text import CostText
from bayescost_cli.core.flags.forms import FileOrInline
from bayescost_cli.costs.file import load_cost_file, parse_cost_file
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.tables.io.sink import Outputs
from bayescost_cli.tables.io.source import read_whole


class Costs:
    """A checked cost file, from `load_costs` or `price`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, text: CostText) -> None:
        self._text = text
        self._file = text.file

    @property
    def classes(self) -> tuple[str, ...]:
        return self._file.classes

    @property
    def actions(self) -> tuple[str, ...]:
        return self._file.actions

    @property
    def prices(self) -> dict[str, float | dict[str, float]]:
        """Of the constraints that have one."""
        given = {name: each.price for name, each in self._file.constraints.items() if each.price is not None}
        return {name: dict(price) if isinstance(price, Mapping) else price for name, price in given.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the cost file, whole or not at all."""
        with calling() as listener, Outputs(self._file.files) as outputs:
            outputs.open(os.fspath(path)).write(self._text.written(Path(path).parent, listener.warn)[0])

    def __repr__(self) -> str:
        priced = f", priced on {self._text.origin[-1]}" if self._text.origin else ""
        return f"Costs(classes={self.classes}, actions={self.actions}{priced})"


class Model:
    """A checked model file, from `fit` or `load_model`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, data: bytes, source: str) -> None:
        self._data = data
        self._stored = StoredModel.parse(data, source)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._stored.model.classes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        with Outputs() as outputs:
            outputs.open(os.fspath(path)).write(self._data)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str]]:
        return Model, (self._data, self._stored.source)

    def __repr__(self) -> str:
        return f"Model(classes={self.classes})"


CostSource = Costs | str | os.PathLike[str] | Mapping[str, Any]
ModelSource = Model | str | os.PathLike[str]


def load_costs(source: str | os.PathLike[str] | Mapping[str, Any]) -> Costs:
    """Load whatever `--costs` takes, or a mapping with a cost file's keys."""
    if isinstance(source, Mapping):
        text = json.dumps(as_text(source), ensure_ascii=False)  # JSON is YAML
        with calling():
            return Costs(CostText(parse_cost_file(text.encode(), MAPPING_NAME, Path())))
    given = FileOrInline().read(source, "costs") if isinstance(source, str) else os.fspath(source)
    return Costs(CostText(load_cost_file(given)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """From a file that `fit` or `calibrate` wrote. No code in it is run."""
    return Model(*read_whole(os.fspath(path)))
