"""What all plots share: their look, and the way from a drawing to SVG that can sit inside a page."""

import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from bayescost_cli.errors import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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

_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # the browser sets the text, in any script that it has a font for
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 10,
    "axes.edgecolor": PALE_GREY,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": HAIRLINE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "ytick.major.pad": 5,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.borderaxespad": 0,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str  # how to read it
    description: str  # what it shows, for those who cannot see it
    height: float  # inches
    draw: Callable[["Axes"], None]


def to_svg(plot: Plot, key: str) -> Markup:
    """The ids that remain are hashed with the key, so they are the same each time and unique in a page."""
    with _quiet():
        import matplotlib
        from matplotlib.figure import Figure

        with matplotlib.rc_context():
            matplotlib.rcdefaults()
            matplotlib.rcParams.update(_STYLE | {"svg.hashsalt": key})  # type: ignore[arg-type]
            figure = Figure(figsize=(_WIDTH, plot.height), layout="constrained")
            plot.draw(figure.add_subplot())
            text = io.StringIO()
            figure.savefig(text, format="svg", transparent=True)
    box, body = re.findall(r'(viewBox=".*?").*?</style>\s*</defs>(.*)', text.getvalue(), re.DOTALL)[0]
    # In a name, matplotlib has escaped `<`, so only its own tags can match.
    body = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"\s*\n\s*", " ", body))
    return Markup('<svg {} role="img" aria-label="{}">{}').format(
        Markup(box), printable(plot.description), Markup(body)
    )


def shortened(name: str, most: int) -> str:
    """At most this many letters wide. The middle goes, as long names tend to differ at their ends."""
    name = printable(name)
    widths = [letters_wide(letter) for letter in name]
    if sum(widths) > most:
        head = sum(width <= most // 2 for width in accumulate(widths))
        tail = sum(width <= (most - 1) // 2 for width in accumulate(reversed(widths)))
        name = f"{name[:head]}…{name[len(name) - tail :]}"
    # Unmarked, two right-to-left names would swap places around an arrow.
    is_right_to_left = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return name + "\N{LEFT-TO-RIGHT MARK}" * is_right_to_left


def letters_wide(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


@contextmanager
def _quiet() -> Iterator[None]:
    """Matplotlib remarks on its cache folder and on glyphs that it lacks. The page needs neither."""
    logger = logging.getLogger("matplotlib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    finally:
        logger.setLevel(level)
