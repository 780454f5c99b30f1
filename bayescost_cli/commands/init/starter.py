"""A first cost file, which explains itself in comments, and the commands to run with it."""

import re
import shlex
from collections.abc import Iterator, Sequence

import yaml

from bayescost_cli.commands.init.job import InitJob
from bayescost_cli.commands.init.survey import Survey
from bayescost_cli.core import flags
from bayescost_cli.core.errors import printable
from bayescost_cli.tables.io.sink import replaces_a_file
from bayescost_cli.tables.io.source import STDIN

_MOST_CLASSES_IN_FULL = 20
_LONGEST_KEY = 200  # YAML allows a key 1,024 characters
_LINE_WIDTH = 100
_PLAIN_NAME = re.compile(r"[^\W\d][\w.-]*")
_OTHER_TOOLS_VALUES = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def starter(classes: Sequence[str], next_steps: Sequence[str]) -> str:
    """`next_steps` are lines for the opening comment. Every commented key works once its `# ` is removed."""
    names = [_yaml_text(name) for name in classes]
    first, last = names[0], names[-1]
    in_full = len(names) <= _MOST_CLASSES_IN_FULL and max(map(len, names)) <= _LONGEST_KEY
    lines = [
        "# What each decision costs. For now every mistake costs 1: put in your own figures.",
        *(f"# {line}".rstrip() for line in next_steps),
        "",
        *(_matrix(names) if in_full else _named_matrix(names)),
        "",
        "# The unit that reports show:",
        "# currency: EUR",
        "",
        "# Named numbers. A cost may be a formula over them and the input's columns, as in",
        "# fee + 0.1 * amount. To try another value, pass --set fee=3.",
        "# params: {fee: 2}",
        "",
        "# One more action, for cases too close to call, and its cost:",
        "# abstain: 0.2",
        "",
        "# If the classes' shares now differ from those that the scores were fitted on. Each is",
        "# uniform, or gives every class a share; deploy may also be estimate.",
        "# priors: {train: uniform, deploy: estimate}",
        "",
        "# The most rows that may get an action, as a count or a share:",
        f"# limits: {{{last}: 10%}}",
        "",
        "# A total or an average that the decisions must keep, such as a budget where each costs 2.5:",
        f"# constraints: {{budget: {{sum: {{{last}: 2.5}}, at_most: 1000}}}}",
        "",
        "# An action that only some rows may get:",
        f'# allow: {{{last}: consent == "yes"}}',
        "",
        "# The actions after which the truth becomes known:",
        f"# observed: [{first}]",
    ]
    return "\n".join(lines) + "\n"


def _matrix(names: Sequence[str]) -> list[str]:
    rows = {truth: [f"{action}: {int(action != truth)}" for action in names] for truth in names}
    indent = max(map(len, names)) + 1
    lines = [f"  {truth + ':':{indent}} {{{', '.join(cells)}}}" for truth, cells in rows.items()]
    if len(lines[0]) > _LINE_WIDTH:
        lines = [
            line for truth, cells in rows.items() for line in (f"  {truth}:", *(f"    {c}" for c in cells))
        ]
    return [
        "# The outer name is the true class and the inner name is the action, so the first row",
        f"# ends with the cost of deciding {names[-1]} when the truth is {names[0]}.",
        "# A gain is a negative cost. Actions need not be the classes: rename them, or add others.",
        "costs:",
        *lines,
    ]


def _named_matrix(names: Sequence[str]) -> list[str]:
    return [
        "classes:",
        *(f"  - {name}" for name in names),
        "",
        "# For classes in order, linear and quadratic charge by distance. To give each class its",
        "# own cost of being missed, put miss_cost: {CLASS: COST, ...} in place of this line.",
        "costs: zero-one",
    ]


def _yaml_text(name: str) -> str:
    """One line, which any YAML reader takes for this very text."""
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _OTHER_TOOLS_VALUES:
        return name
    return str(
        yaml.dump(name, default_style='"', allow_unicode=name.isprintable(), width=float("inf"))
    ).strip()


def next_steps(found: Survey, job: InitJob) -> Iterator[str]:
    data = ["scores.csv" if name == STDIN else name for name in job.table.names]
    data += flags.words(flags.recorded(job.reading))
    costs = ["-c", job.output if job.output and replaces_a_file(job.output) else "costs.yaml"]
    label = [] if job.label is None else ["--label", job.label]

    def decide(*more: str) -> str:
        return _command("decide", *data, *costs, *label, *more, "-o", "decisions.csv")

    yield "To see what it means, and then to use it:"
    yield _command("explain", *costs)
    if (scores := found.scores) is None:
        yield "No columns look like scores, so fit a model to the features:"
        truth = [*(label or ["--label", "COLUMN"]), *(["--truth", job.truth] if job.truth else [])]
        held = [] if found.classes else ["--forecast", "forecast_q{}", "--scores", "quantiles"]
        yield _command("fit", *data, *truth, "-o", "model.json", "--held-out", "held_out.csv")
        yield "Judge it by the scores from fits that did not see the row, and then decide new rows:"
        yield _command("report", "held_out.csv", *costs, *label, *held)
        yield _command("decide", "NEW_ROWS", *costs, "--model", "model.json", "-o", "decisions.csv")
        flag = "--prob CLASS=COLUMN" if found.classes else "--forecast"
        yield f"If there are scores after all, pass {flag} in place of --model."
        return
    yield decide(*flags.words(flags.recorded(scores)))
    if scores.prob_classes is not None:
        yield "Check that each score belongs to the class that --prob-classes gives it."
    if found.classes and (scores.scores or scores.normalize):
        yield "The scores are not plain probabilities. Check that the flag above says what they are."


def _command(*words: str) -> str:
    return "  " + printable(shlex.join(["bayescost", *words]))
