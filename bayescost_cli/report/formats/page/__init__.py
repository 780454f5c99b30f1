"""The report as one HTML page that needs no script and no other file."""

from collections.abc import Container, Iterator, Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from bayescost_cli.core.errors import printable
from bayescost_cli.report.document import Command, Section, TextTable
from bayescost_cli.report.formats.page.canvas import to_svg
from bayescost_cli.report.formats.page.plots import Placed, plots_of
from bayescost_cli.report.summary import Report

_PLOT_SECTIONS = (
    Section("Can the scores be trusted", [], "reliability"),
    Section("Would another threshold do better", [], "threshold"),
)


def render_page(title: str, sections: Sequence[Section], report: Report) -> str:
    plots: dict[str, list[Placed]] = {}
    for placed in plots_of(report):
        plots.setdefault(placed.section, []).append(placed)
    environment = Environment(
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, TextTable)
    environment.tests["command"] = lambda block: isinstance(block, Command)
    folder = files(__name__)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        inputs=report.summary["run"]["inputs"],
        style=Markup((folder / "page.css").read_text("utf-8")),
        sections=list(_with_plot_sections(sections, plots)),
        plots=plots,
        to_svg=to_svg,
    )


def _with_plot_sections(sections: Sequence[Section], plots: Container[str]) -> Iterator[Section]:
    for section in sections:
        yield section
        if section.key == "costs":
            yield from (added for added in _PLOT_SECTIONS if added.key in plots)


def _as_text(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))
