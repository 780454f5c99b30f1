"""What all plots share: their look, and the way from a drawing to SVG, for a page or a file."""

import io
import logging
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup
from rich.cells import cell_len

from bayescost_cli.core.digits import column
from bayescost_cli.core.errors import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.axis import Axis
else:  # matplotlib is loaded only to draw
    Axes = Axis = Any


class Colour:
    INK = "#1c2733"
    MUTED = "#566373"
    HAIRLINE = "#dfe4ea"
    BLUE = "#1f5f9e"
    PALE_BLUE = "#9dbfe0"
    GREY = "#6b7787"
    PALE_GREY = "#c8cfd8"
    RUST = "#b4531a"
    GREEN = "#1d7260"


_WIDTH = 4.6  # inches; narrow enough to stay legible when a phone scales it down
_TITLE_LETTERS = 50
_TITLE_LINE = 0.22  # inches
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # the browser sets the text, in any script that it has a font for
    "text.parse_math": False,
    "text.color": Colour.INK,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],  # measured in the first, which is widest
    "axes.edgecolor": Colour.PALE_GREY,
    "axes.labelcolor": Colour.MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": Colour.HAIRLINE,
    "grid.linewidth": 0.6,
    "xtick.color": Colour.MUTED,
    "ytick.color": Colour.MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0,
}


class Plot(NamedTuple):
    title: str
    caption: str  # how to read it
    description: str  # what it shows, for those who cannot see it
    height: float  # inches
    draw: Callable[[Axes], None]


class Placed(NamedTuple):
    section: str  # its key
    name: str
    plot: Plot


def to_svg(plot: Plot, key: str) -> Markup:
    """The drawing goes into a page, and takes that page's font."""
    box, body = _drawn(plot, key, is_alone=False)
    return Markup('<svg {} role="img" aria-label="{}">{}').format(box, _as_xml(plot.description), body)


def to_svg_file(plot: Plot, key: str) -> str:
    """The file has the title, and is on white. Its size is in points, so that the text prints at 10."""
    box, body = _drawn(plot, key, is_alone=True)
    width, height = re.findall(r"[\d.]+", box)[2:]
    return Markup(
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        'width="{}pt" height="{}pt" {} role="img" stroke-linejoin="round">'
        "<title>{}</title><desc>{}</desc>{}\n"
    ).format(width, height, box, _as_xml(plot.title), _as_xml(f"{plot.caption} {plot.description}"), body)


def _as_xml(text: str) -> str:
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", printable(text))


def _drawn(plot: Plot, key: str, is_alone: bool) -> tuple[Markup, Markup]:
    """Gives the view box, and all after the opening tag.

    The ids that remain are hashed with the key, so they are the same each time and unique in a page.
    """
    title = textwrap.wrap(shortened(plot.title, 2 * _TITLE_LETTERS), _TITLE_LETTERS) if is_alone else []
    # Matplotlib remarks on its cache folder and on glyphs that it lacks. The page needs neither.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        import matplotlib
        from matplotlib.figure import Figure

        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(_STYLE | {"svg.hashsalt": key})  # type: ignore[arg-type]
            figure = Figure(figsize=(_WIDTH, plot.height + _TITLE_LINE * len(title)), layout="constrained")
            if title:
                figure.suptitle("\n".join(title), x=0.01, ha="left", fontsize=10, fontweight="bold")
            plot.draw(figure.add_subplot())
            text = io.StringIO()
            figure.savefig(text, format="svg", transparent=not is_alone)
    box, body = re.findall(r'(viewBox=".*?").*?</style>\s*</defs>(.*)', text.getvalue(), re.DOTALL)[0]
    # In a name, matplotlib has escaped `<`, so only its own tags can match.
    body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"\s*\n\s*", " ", body))
    return Markup(box), Markup(body)


def add_legend(axes: Axes, marks: Sequence[Any], names: Sequence[str], columns: int = 1) -> None:
    legend = axes.legend(marks, ["-"] * len(names), loc="lower left", bbox_to_anchor=(0, 1.02), ncols=columns)
    # Set afterwards, since some versions of matplotlib drop a label that starts with `_`.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)


def label_ticks(axis: Axis, most: int, is_share: bool = False) -> None:
    """The ticks are round numbers, with the digits that the tables use."""
    from matplotlib.ticker import MaxNLocator

    low, high = axis.get_view_interval()
    rounded = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    ticks = [float(tick) for tick in rounded if low <= tick <= high]
    texts = column(tick * (100 if is_share else 1) for tick in ticks)
    axis.set_ticks(ticks, [f"{text}%" for text in texts] if is_share else texts)


def shortened(name: str, most: int) -> str:
    """Cuts a name to this many letters wide. The middle goes, as long names tend to differ at their ends."""
    name = _as_xml(name)
    widths = list(map(cell_len, name))
    if sum(widths) > most:
        head = sum(width <= most // 2 for width in accumulate(widths))
        tail = sum(width <= (most - 1) // 2 for width in accumulate(reversed(widths)))
        name = f"{name[:head]}…{name[len(name) - tail :]}"
    # Unmarked, two right-to-left names would swap places around an arrow.
    is_right_to_left = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return name + "\N{LEFT-TO-RIGHT MARK}" if is_right_to_left else name
