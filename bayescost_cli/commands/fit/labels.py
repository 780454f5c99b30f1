"""The classes of a table that no cost file describes: the different labels in it."""

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.core.errors import BayescostError, Warn, listed, quoted
from bayescost_cli.core.texts import loose_key, yes_or_no
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.fitting.sample import Outcomes

MOST_CLASSES = 1000

_FEW_CLASSES = 20


def label_vocabulary() -> OpenVocabulary:
    """Some exports end each line with a full stop, which then sticks to the label."""
    return OpenVocabulary("classes", lambda text: loose_key(text.strip().rstrip(".") or text))


def settle_classes(
    labels: OpenVocabulary, examples: Examples, column: str, warn: Warn
) -> tuple[tuple[str, ...], Outcomes]:
    codes = examples.labels[examples.is_training]
    used = np.unique(codes).tolist()
    if len(used) > min(MOST_CLASSES, max(_FEW_CLASSES, len(codes) / 2)):
        message = f"{quoted(column)} holds {len(used):,} different labels in {len(codes):,} rows"
        hint = (
            f"--label names a column of classes, at most {MOST_CLASSES:,}; sort a quantity into bands first"
        )
        raise BayescostError(message, hint=hint)
    answers = {yes_or_no(labels.names[code]): code for code in used}
    if answers.keys() == {True, False}:  # where nothing else is a label, "t" is no mere letter
        merged = np.arange(len(labels.names))
        merged[used] = [labels.merge(code, into=answers[yes_or_no(labels.names[code])]) for code in used]
        codes = merged[codes]
    kept, sizes = np.unique(codes, return_counts=True)
    spellings = labels.spellings()
    if several := [spellings[code] for code in kept if len(spellings[code]) > 1]:
        warn("; ".join(f"the labels {listed(texts, 5)} are read as one class" for texts in several[:5]))
    if lone := [spellings[code][0] for code in kept[sizes == 1]]:
        warn(f"only one row has the label {listed(lone)}, so little can be learnt of it; is it a typo?")
    classes, positions = labels.settle(kept)
    return classes, Outcomes(positions[codes], examples.weights[examples.is_training], len(classes))
