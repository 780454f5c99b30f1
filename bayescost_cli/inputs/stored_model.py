"""A model file as a job uses it."""

from typing import TYPE_CHECKING

from bayescost_cli.core.frozen import frozen
from bayescost_cli.tables.io.source import read_whole

if TYPE_CHECKING:  # a run without a model should not wait for these
    from bayescost_cli.models.features import Feature
    from bayescost_cli.models.model import Predictor


@frozen
class StoredModel:
    model: "Predictor"
    source: str
    sha256: str

    @property
    def features(self) -> tuple["Feature", ...]:
        return tuple(getattr(self.model, "features", ()))

    @staticmethod
    def load(path: str) -> "StoredModel":
        return StoredModel.parse(*read_whole(path))

    @staticmethod
    def parse(data: bytes, source: str) -> "StoredModel":
        import hashlib

        from bayescost_cli.models.file import parse_model

        return StoredModel(parse_model(data, source), source, hashlib.sha256(data).hexdigest())
