"""Names that no cost file or model lists, and that are learnt from the column itself."""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.texts import loose_key
from bayescost_cli.inputs.vocabulary import MISSING, Vocabulary
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle

_PLAIN = NumberStyle()


class OpenVocabulary(Vocabulary):
    """Texts with the same `key` are one name. For one thread only."""

    def __init__(self, plural: str, key: Callable[[str], Hashable] = loose_key) -> None:
        super().__init__([], plural)
        self._key = key
        self._positions: dict[Hashable, int] = {}
        self._uses = Counter[tuple[int, str]]()

    def code(self, text: str, style: NumberStyle = _PLAIN) -> int:
        key = self._key(text)
        if key not in self._positions:
            if style.is_gap(text):
                return MISSING
            self._positions[key] = len(self.names)
            self.names.append(text.strip())
        return self._positions[key]

    def codes(self, texts: pa.Array, style: NumberStyle = _PLAIN) -> Indices:
        different, positions = arrow.distinct(texts)
        codes = [self.code(text, style) for text in different]
        for code, text, count in zip(codes, different, np.bincount(positions).tolist(), strict=True):
            self._uses[code, text.strip()] += count
        return np.array(codes, np.intp)[positions]

    def merge(self, code: int, into: int) -> int:
        """Once all is read, count one name as a spelling of another."""
        for used, text in [pair for pair in self._uses if pair[0] == code != into]:
            self._uses[into, text] = self._uses.pop((used, text))
        return into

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
        keys = {code: loose_key(spellings[code][0].rstrip(".")) for code in used.tolist()}
        # Numbers first, by value.
        kept = sorted(keys, key=lambda code: (isinstance(keys[code], str), keys[code], spellings[code][0]))
        positions = np.full(len(self.names) + 1, MISSING)
        positions[kept] = np.arange(len(kept))
        return tuple(spellings[code][0] for code in kept), positions
