import re
from typing import get_args, get_type_hints

import pytest

from bayescost_cli import api
from bayescost_cli.commands import COMMANDS, load_command
from bayescost_cli.costs.file import parse_cost_file

from docs import generated
from docs.pages import NEEDS_SPARK, PAGES, Example, blocks, run_examples, scratch_copy
from support import ROOT

WITH_EXAMPLES = [p for p in PAGES if p != NEEDS_SPARK and (blocks(p, "console") or blocks(p, "python"))]


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@for_each(WITH_EXAMPLES)
def test_every_example_prints_what_the_page_shows(page, tmp_path):
    examples = list(run_examples(page, scratch_copy(tmp_path)))
    assert examples
    for example in examples:
        assert example.is_true, f"run make docs: {example.source}\n{example.printed}"


@for_each(generated.WRITERS)
def test_the_reference_is_fresh(page):
    assert page.read_text() == generated.fresh(page), "run make docs"


def test_an_abridged_output_stays_abridged_when_it_is_renewed():
    printed = "It cost 7.\n\nDecisions\nwait 3\n\nLimits\ntreat: 2 of 2 used\n\nWhat was read\n"
    old = Example("", "It costs 5.\n...\nLimits\ntreat: 1 of 1 used\n...\n", printed, 0)
    assert old.renewed == "It cost 7.\n...\nLimits\ntreat: 2 of 2 used\n...\n"
    assert (old.is_true, Example("", old.renewed, printed, 0).is_true) == (False, True)


def test_every_cost_file_shown_or_shipped_loads():
    matrix = re.compile(r"^(miss_)?costs?:(?!.*\.(yaml|xlsx))", re.MULTILINE)  # a job file only names one
    shown = [text for page in PAGES for text in blocks(page, "yaml") if matrix.search(text)]
    files = [parse_cost_file(text.encode(), "a page") for text in shown]
    files += [api.load_costs(path) for path in (ROOT / "configs").iterdir()]
    assert all(len(file.actions) >= 2 for file in files)


def test_every_flag_that_is_named_exists():
    flags = {name for command in COMMANDS for name in load_command(command).flags}
    others = {"help", "install-completion"}
    pages = [page for page in PAGES if page.parent.name in ("recipes", "reference")]
    named = {name for page in pages for name in re.findall(r"`--(?:no-)?([a-z-]+)", page.read_text())}
    assert named - flags - others == set()


def test_every_page_can_be_found_from_the_readme():
    linked = set(re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text()))
    assert {str(page.relative_to(ROOT)) for page in PAGES[1:]} - linked == set()


@for_each([*PAGES, ROOT / "CHANGELOG.md", ROOT / "sample_data/README.md"])
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("function", [api.decide, api.report, api.price, api.fit, api.Rule.__init__])
def test_every_keyword_of_the_api_is_in_the_reference(function):
    hints = get_type_hints(function)
    [options] = get_args(hints.pop("options"))
    keywords = {*hints, *get_type_hints(options)} - {"frame", "return"}
    page = (ROOT / "docs/reference/python.md").read_text()
    assert keywords - set(re.findall(r"`(\w+)`", page)) == set()
