"""The labels of a table that no cost file describes: its classes, or its amounts."""

import numpy as np

from bayescost_cli.commands.fit.examples import Examples
from bayescost_cli.commands.fit.job import FitJob
from bayescost_cli.core.errors import BayescostError, Warn, listed, quoted
from bayescost_cli.core.texts import loose_key, yes_or_no
from bayescost_cli.inputs.amount_labels import AmountVocabulary, are_amounts
from bayescost_cli.inputs.vocabulary import OpenVocabulary
from bayescost_cli.models.fitting.folds import can_cross_validate
from bayescost_cli.models.fitting.sample import Amounts, Outcomes

MOST_CLASSES = 1000

_FEW_CLASSES = 20
_FEWEST_AMOUNTS = 30


def settle_amounts(labels: AmountVocabulary, examples: Examples) -> Amounts:
    values = labels.amounts()[examples.labels[examples.is_training]]
    amounts = Amounts.of(values, examples.weights[examples.is_training])
    if len(amounts) < _FEWEST_AMOUNTS or not can_cross_validate(amounts):
        message = f"--truth number takes {_FEWEST_AMOUNTS} labelled rows, with several different amounts"
        raise BayescostError(message, hint="add rows")
    return amounts


def label_vocabulary() -> OpenVocabulary:
    """Some exports end each line with a full stop, which then sticks to the label."""
    return OpenVocabulary("classes", lambda text: loose_key(text.strip().rstrip(".") or text))


def settle_classes(
    labels: OpenVocabulary, examples: Examples, job: FitJob, warn: Warn
) -> tuple[tuple[str, ...], Outcomes]:
    codes = examples.labels[examples.is_training]
    used, sizes = np.unique(codes, return_counts=True)
    column = job.truth.label or ""
    if job.fitting.truth is None and are_amounts([labels.names[code] for code in used], sizes):
        raise BayescostError(
            f"{quoted(column)} holds {len(used):,} different numbers, which look like amounts, not classes",
            hint="pass --truth number to learn an amount, or --truth class if they are the codes of classes",
        )
    if len(used) > min(MOST_CLASSES, max(_FEW_CLASSES, len(codes) / 2)):
        message = f"{quoted(column)} holds {len(used):,} different labels in {len(codes):,} rows"
        hint = f"--label names at most {MOST_CLASSES:,} classes; for an amount, pass --truth number"
        raise BayescostError(message, hint=hint)
    answers = {yes_or_no(labels.names[code]): code for code in used.tolist()}
    if answers.keys() == {True, False}:  # where nothing else is a label, "t" is no mere letter
        merged = np.arange(len(labels.names))
        merged[used] = [
            labels.merge(code, into=answers[yes_or_no(labels.names[code])]) for code in used.tolist()
        ]
        codes = merged[codes]
    kept, sizes = np.unique(codes, return_counts=True)
    spellings = labels.spellings()
    if several := [spellings[code] for code in kept if len(spellings[code]) > 1]:
        warn("; ".join(f"the labels {listed(texts, 5)} are read as one class" for texts in several[:5]))
    if lone := [spellings[code][0] for code in kept[sizes == 1]]:
        warn(f"only one row has the label {listed(lone)}, so little can be learnt of it; is it a typo?")
    classes, positions = labels.settle(kept)
    return classes, Outcomes(positions[codes], examples.weights[examples.is_training], len(classes))
