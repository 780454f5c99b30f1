"""Cost files and model files as objects."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bayescost_cli.api._calls import MAPPING_NAME, as_text, calling, path_of
from bayescost_cli.api._names import Keys, keys_of
from bayescost_cli.commands.price.cost_text import CostText
from bayescost_cli.core.flags.forms import FileOrInline
from bayescost_cli.costs.file import load_cost_file, parse_cost_file
from bayescost_cli.inputs.stored_model import StoredModel
from bayescost_cli.tables.io.sink import Outputs
from bayescost_cli.tables.io.source import read_whole


class Costs:
    """A checked cost file, from `load_costs` or `price`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, text: CostText, keys: Keys = ((), ())) -> None:
        self._keys = keys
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
        path = path_of(path, "the file")
        with calling() as listener, Outputs(self._file.files) as outputs:
            outputs.open(path).write(self._text.written(path, listener.warn)[0])

    def __repr__(self) -> str:
        priced = f", priced on {self._text.origin[-1]}" if self._text.origin else ""
        return f"Costs(classes={self.classes}, actions={self.actions}{priced})"


class Model:
    """A checked model file, from `fit` or `load_model`. It can be pickled, to reach a cluster's workers."""

    def __init__(self, data: bytes, source: str, labels: Sequence[Any] = ()) -> None:
        self._labels = labels  # the classes as the fitted frame held them, which a file does not keep
        self._data = data
        self._stored = StoredModel.parse(data, source)

    @property
    def classes(self) -> tuple[str, ...]:
        return self._stored.model.classes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        with Outputs() as outputs:
            outputs.open(path_of(path, "the file")).write(self._data)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str, Sequence[Any]]]:
        return Model, (self._data, self._stored.source, self._labels)

    def __repr__(self) -> str:
        return f"Model(classes={self.classes})"


CostSource = Costs | str | os.PathLike[str] | Mapping[str, Any]
ModelSource = Model | str | os.PathLike[str]


def load_costs(source: CostSource) -> Costs:
    """Load whatever `--costs` takes, or a mapping with a cost file's keys."""
    if isinstance(source, Costs):
        return source
    if isinstance(source, Mapping):
        text = json.dumps(as_text(source), ensure_ascii=False)  # JSON is YAML
        with calling():
            return Costs(CostText(parse_cost_file(text.encode(), MAPPING_NAME, Path())), keys_of(source))
    path = path_of(source, "costs", "a path or a mapping, such as {'costs': matrix}")
    given = FileOrInline().read(path, "costs") if isinstance(source, str) else path
    return Costs(CostText(load_cost_file(given)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """From a file that `fit` or `calibrate` wrote. No code in it is run."""
    return Model(*read_whole(path_of(path, "a model", "from fit, or a path")))
