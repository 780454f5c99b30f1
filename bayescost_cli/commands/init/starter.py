"""A first cost file, which explains itself in comments."""

import re
from collections.abc import Iterable, Sequence

import yaml

_MOST_CLASSES_IN_FULL = 20
_LONGEST_KEY = 200  # YAML allows a key 1,024 characters
_LINE_WIDTH = 100
_PLAIN_NAME = re.compile(r"[^\W\d][\w.-]*")
_OTHER_TOOLS_VALUES = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def starter(classes: Sequence[str], next_steps: Iterable[str]) -> str:
    """Every commented key works once its `# ` is removed."""
    names = [_yaml_text(name) for name in classes]
    in_full = len(names) <= _MOST_CLASSES_IN_FULL and max(map(len, names)) <= _LONGEST_KEY
    return f"""{_opening("every mistake", next_steps)}
{_matrix(names) if in_full else _named_matrix(names)}

# currency: EUR

# A cost may be a formula over these numbers and the input's columns, such as fee + 0.1 * amount:
# params: {{fee: 2}}

# One more action, for cases too close to call, and its cost:
# abstain: 0.2

# If the scores were fitted on evened-out classes, to adjust them to today's rows:
# priors: {{train: uniform, deploy: estimate}}

# The most rows that may get an action; a budget, where each costs 2.5; and who may get it:
# limits: {{{names[-1]}: 10%}}
# constraints: {{budget: {{sum: {{{names[-1]}: 2.5}}, at_most: 1000}}}}
# allow: {{{names[-1]}: consent == "yes"}}

# The actions after which the truth becomes known:
# observed: [{names[0]}]
"""


def amounts_starter(actions: str, next_steps: Iterable[str]) -> str:
    return f"""{_opening("a unit too few or too many", next_steps)}
truth: number
params: {{short: 1, spare: 1}}

# The amounts to choose from, as FROM:TO:STEP, and what one costs when the outcome is truth:
actions: {actions}
costs: short * max(truth - action, 0) + spare * max(action - truth, 0)

# For actions with names, put a formula for each in place of those two lines. A gain is negative:
#   costs: {{none: -0.3 * truth, mail: 0.5 - 0.3 * truth}}

# A total that the decisions must keep:
# constraints: {{capacity: {{sum: action, at_most: 1000}}}}
"""


def _opening(mistake: str, next_steps: Iterable[str]) -> str:
    lines = [f"What each decision costs. For now {mistake} costs 1: put in your own figures.", *next_steps]
    return "".join(f"# {line}\n" for line in lines)


def _matrix(names: Sequence[str]) -> str:
    rows = {truth: [f"{action}: {int(action != truth)}" for action in names] for truth in names}
    indent = max(map(len, names)) + 1
    lines = [f"\n  {truth + ':':{indent}} {{{', '.join(cells)}}}" for truth, cells in rows.items()]
    if len(lines[0]) > _LINE_WIDTH:
        lines = ["\n    ".join([f"\n  {truth}:", *cells]) for truth, cells in rows.items()]
    return f"""# The outer name is the true class and the inner name is the action, so the first row
# ends with the cost of deciding {names[-1]} when the truth is {names[0]}.
# A gain is a negative cost. Actions need not be the classes: rename them, or add others.
costs:{"".join(lines)}"""


def _named_matrix(names: Sequence[str]) -> str:
    classes = "".join(f"  - {name}\n" for name in names)
    return f"""classes:\n{classes}
# For classes in order, linear and quadratic charge by distance. To give each class its
# own cost of being missed, put miss_cost: {{CLASS: COST, ...}} in place of this line.
costs: zero-one"""


def _yaml_text(name: str) -> str:
    """One line, which any YAML reader takes for this very text."""
    if _PLAIN_NAME.fullmatch(name) and name.lower() not in _OTHER_TOOLS_VALUES:
        return name
    text: str = yaml.dump(name, default_style='"', allow_unicode=name.isprintable(), width=float("inf"))
    return text.strip()
