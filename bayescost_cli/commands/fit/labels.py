"""The labels of a table that no cost file describes: its classes, or its amounts."""

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.core.errors import BayescostError, Warn, listed
from bayescost_cli.core.texts import loose_key, yes_or_no
from bayescost_cli.inputs.amount_labels import AmountVocabulary, check_classes
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.fitting.folds import can_cross_validate
from bayescost_cli.models.fitting.sample import Amounts, Outcomes

MOST_CLASSES = 1000

_FEWEST_AMOUNTS = 30


def label_vocabulary() -> OpenVocabulary:
    """Some exports end each line with a full stop, which then sticks to the label."""
    return OpenVocabulary("classes", lambda text: loose_key(text.strip().rstrip(".") or text))


def settle_labels(
    labels: OpenVocabulary | AmountVocabulary, examples: Examples, job: FitJob, warn: Warn
) -> tuple[tuple[str, ...], Outcomes]:
    """Give the classes, of which an amount has none, and the training rows' outcomes."""
    codes, weights = examples.labels[examples.is_training], examples.weights[examples.is_training]
    if isinstance(labels, AmountVocabulary):
        amounts = Amounts.of(labels.amounts()[codes], weights)
        if len(amounts) < _FEWEST_AMOUNTS or not can_cross_validate(amounts):
            raise BayescostError(f"--truth number takes {_FEWEST_AMOUNTS} labelled rows, whose amounts vary")
        return (), amounts
    used, sizes = np.unique(codes, return_counts=True)
    names, may_be_amounts = [labels.names[code] for code in used], job.fitting.truth is None
    check_classes(job.truth.label or "", names, sizes, MOST_CLASSES, may_be_amounts)
    answers = {yes_or_no(labels.names[code]): code for code in used.tolist()}
    if answers.keys() == {True, False}:  # where nothing else is a label, "t" is no mere letter
        merged = np.arange(len(labels.names))
        merged[used] = [labels.merge(c, into=answers[yes_or_no(labels.names[c])]) for c in used.tolist()]
        codes = merged[codes]
    kept, sizes = np.unique(codes, return_counts=True)
    spellings = labels.spellings()
    if several := [spellings[code] for code in kept if len(spellings[code]) > 1]:
        warn("; ".join(f"the labels {listed(texts, 5)} are read as one class" for texts in several[:5]))
    if lone := [spellings[code][0] for code in kept[sizes == 1]]:
        warn(f"only one row has the label {listed(lone)}; is it a typo?")
    classes, positions = labels.settle(kept)
    return classes, Outcomes(positions[codes], weights, len(classes))
