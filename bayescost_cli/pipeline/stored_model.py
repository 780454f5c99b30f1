"""A model file as a job uses it."""

from dataclasses import dataclass

from bayescost_cli.costs.file import CostFile
from bayescost_cli.errors import BayescostError, Place, listed
from bayescost_cli.models.model import Model
from bayescost_cli.names import Names
from bayescost_cli.tables.source import read_whole


@dataclass(frozen=True)
class StoredModel:
    model: Model
    source: str
    sha256: str

    @staticmethod
    def load(path: str) -> "StoredModel":
        return StoredModel.parse(*read_whole(path))

    @staticmethod
    def parse(data: bytes, source: str) -> "StoredModel":
        import hashlib

        from bayescost_cli.models.file import parse_model

        return StoredModel(parse_model(data, source), source, hashlib.sha256(data).hexdigest())

    def class_order(self, costs: CostFile) -> list[int]:
        """Where each of the cost file's classes stands in the model."""
        names = Names(self.model.classes)
        order = [index for name in costs.classes if (index := names.find(name)) is not None]
        if len(order) != len(costs.classes) or sorted(order) != list(range(len(self.model.classes))):
            theirs, ours = listed(self.model.classes), listed(costs.classes)
            message = f"the model's classes are {theirs}, but those of {costs.source} are {ours}"
            raise BayescostError(message, Place(self.source), "use the same classes in both")
        return order
