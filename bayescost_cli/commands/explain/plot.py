"""A cost file's regions as a drawing: a line for two classes, and a triangle for three."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from bayescost_cli.commands.explain.explanation import Explanation
from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import BayescostError, joined
from bayescost_cli.report.formats.page.canvas import Axes, Colour, Plot, add_legend, label_ticks, shortened
from bayescost_cli.rule.regions import polygon

_COLOURS = [f"C{number}" for number in range(10)]
_SHADE = 0.3
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_LONGEST_NAME = 20


def regions_plot(explained: Explanation) -> Plot:
    classes, costs, example = explained.scored_names, explained.deciding_costs, explained.example
    if example.lacking:
        hint = f"give each a value, as in --set {next(iter(example.lacking))}=100"
        raise BayescostError(f"the regions depend on the columns {joined(example.lacking)}", hint=hint)
    if len(classes) not in (2, 3):
        raise BayescostError("regions can be drawn for two or three classes only", hint="ask for the table")
    names = [explained.file.actions[action] for action in example.open_actions]
    shapes = {name: corners for at, name in enumerate(names) if len(corners := polygon(costs, at))}
    if len(shapes) > len(_COLOURS):
        message = f"{len(shapes)} actions have a region, and a drawing can tell {len(_COLOURS)} apart"
        raise BayescostError(message, hint="ask for the table")
    row = "".join(f", where {name} is {cell}" for name, cell in example.cells.items())
    title, caption = f"The cheapest action{row}", "Each colour is where one action is the cheapest."
    if len(classes) == 3:
        description = f"A triangle with a class at each corner, shared by {joined(shapes)}."
        return Plot(title, caption, description, 4.2, partial(_draw_triangle, classes, shapes))
    lines = {name: costs[:, names.index(name)] for name in shapes}
    label = "Expected cost, with prices" if explained.is_priced else "Expected cost"
    description = f"The expected cost of {joined(shapes)}, against the probability of {classes[1]}."
    return Plot(title, caption, description, 3.4, partial(_draw_line, classes[1], shapes, lines, label))


def _draw_line(
    truth: str, shapes: Mapping[str, Floats], lines: Mapping[str, Floats], label: str, axes: Axes
) -> None:
    marks, names = [], []
    for colour, (name, corners) in zip(_COLOURS, shapes.items(), strict=False):
        ends = np.array([corners[:, 1].min(), corners[:, 1].max()])
        axes.plot([0, 1], lines[name], color=colour, linewidth=0.8)
        axes.axvspan(*ends, color=colour, alpha=_SHADE / 2, linewidth=0)
        marks += axes.plot(ends, np.interp(ends, [0, 1], lines[name]), color=colour, linewidth=2.5)
        names.append(f"{shortened(name, _LONGEST_NAME)}: {percent(ends[0])} to {percent(ends[1])}")
    axes.set(xlim=(0, 1), xlabel=f"Probability of {shortened(truth, _LONGEST_NAME)}", ylabel=label)
    label_ticks(axes.xaxis, 5, is_share=True)
    label_ticks(axes.yaxis, 5)
    add_legend(axes, marks, names)


def _draw_triangle(classes: Sequence[str], shapes: Mapping[str, Floats], axes: Axes) -> None:
    marks = []
    for colour, corners in zip(_COLOURS, shapes.values(), strict=False):
        marks += axes.fill(*(corners @ _CORNERS).T, facecolor=colour, alpha=_SHADE, edgecolor=Colour.MUTED)
    sides = ("left", "top", -6), ("right", "top", -6), ("center", "bottom", 4)
    for name, corner, (across, down, gap) in zip(classes, _CORNERS, sides, strict=True):
        text = f"100% {shortened(name, _LONGEST_NAME)}"
        axes.annotate(text, corner, (0, gap), textcoords="offset points", ha=across, va=down)
    axes.set(aspect="equal", ylim=(-0.05, 0.95))
    axes.set_axis_off()
    add_legend(axes, marks, [shortened(name, _LONGEST_NAME) for name in shapes], columns=2)
