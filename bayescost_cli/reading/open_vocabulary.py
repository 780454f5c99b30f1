"""Names that no cost file or model lists, and that are learnt from the column itself."""

from collections import Counter
from collections.abc import Collection
from decimal import Decimal

import numpy as np
import pyarrow as pa

from bayescost_cli.decision.arrays import Indices
from bayescost_cli.names import fold, loose_key
from bayescost_cli.reading.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables import arrow


class OpenVocabulary(Vocabulary):
    """Texts that a `Vocabulary` would match are one name. For one thread only."""

    def __init__(self, plural: str, also_missing: Collection[str] = ()) -> None:
        super().__init__([], plural)
        self._also_missing = also_missing
        self._positions: dict[str | Decimal, int] = {}
        self._uses = Counter[tuple[int, str]]()

    def code(self, text: str) -> int:
        key = loose_key(text)
        if key not in self._positions:
            if super().code(text) == MISSING or fold(text) in self._also_missing:
                return MISSING
            self._positions[key] = len(self.names)
            self.names.append(text.strip())
        return self._positions[key]

    def codes(self, texts: pa.Array) -> Indices:
        different, positions = arrow.distinct(texts)
        codes = [self.code(text) for text in different]
        for code, text, count in zip(codes, different, np.bincount(positions).tolist(), strict=True):
            self._uses[code, text.strip()] += count
        return np.array(codes, np.intp)[positions]

    def was_read(self, name: str) -> bool:
        code = self.code(name)
        return any(used == code for used, _ in self._uses)

    def spellings(self) -> list[list[str]]:
        """Of each name, the most usual first."""
        found: list[list[str]] = [[] for _ in self.names]
        for (code, text), _ in self._uses.most_common():
            if code != MISSING:
                found[code].append(text)
        return [texts or [name] for name, texts in zip(self.names, found, strict=True)]

    def settle(self, used: Indices) -> tuple[tuple[str, ...], Indices]:
        """The `used` names in sorted order, and each code's position among them, or else MISSING.

        The positions have one more entry at the end, so that they also map MISSING to itself.
        """
        spellings = self.spellings()
        keys = [(isinstance(key, str), key) for key in self._positions]  # numbers first, by value
        kept = sorted(used.tolist(), key=keys.__getitem__)
        positions = np.full(len(self.names) + 1, MISSING)
        positions[kept] = np.arange(len(kept))
        return tuple(spellings[code][0] for code in kept), positions
