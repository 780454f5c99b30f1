import re
import sys

import pytest

from bayescost_cli.costs.file import load_cost_file, parse_cost_file

from docs import doubts, reference
from docs.pages import PAGES, blocks, run_examples, scratch_copy
from support import ROOT


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name
    )


@pages_with("console")
def test_every_command_prints_what_the_page_shows(page, tmp_path):
    examples = list(run_examples(page, scratch_copy(tmp_path)))
    assert examples
    for example in examples:
        assert example.is_true, f"run make docs: {example.command}\n{example.printed}"


def test_the_python_page_runs(tmp_path):
    work = scratch_copy(tmp_path)
    work.write("script.py", "\n".join(blocks(ROOT / "docs/python.md", "python")))
    result = work.shell(f"{sys.executable} script.py")
    assert result.status == 0, result.err
    assert result.out == "".join(blocks(ROOT / "docs/python.md", "text"))


def test_the_crontab_lines_run(tmp_path):
    work = scratch_copy(tmp_path)
    work.shell("mkdir decisions reports; cp sample_data/challengers.csv today.csv")
    work.write("job.yaml", *blocks(ROOT / "docs/nightly.md", "yaml"))
    [crontab] = blocks(ROOT / "docs/nightly.md", "crontab")
    [job] = re.findall(r"^(?:[\d*]+ +){5}cd \S+ && (.*)", crontab, re.MULTILINE)
    result = work.shell(job.replace("\\%", "%"))
    assert (result.status, result.out, result.err) == (0, "", "")
    assert [len(list((tmp_path / folder).iterdir())) for folder in ("decisions", "reports")] == [1, 1]


def test_the_command_reference_is_fresh(work):
    assert reference.PATH.read_text() == reference.reference(work), "run make docs"


def test_the_table_of_doubts_is_fresh():
    assert doubts.PATH.read_text() == doubts.page(), "run make docs"


def test_every_cost_file_shown_or_shipped_loads():
    matrix = re.compile(r"^(miss_)?costs?:(?!.*\.yaml$)", re.MULTILINE)  # a job file only names one
    shown = [text for page in PAGES for text in blocks(page, "yaml") if matrix.search(text)]
    files = [parse_cost_file(text.encode(), "a page") for text in shown]
    files += [load_cost_file(str(path)) for path in (ROOT / "configs").iterdir()]
    assert all(len(file.classes) >= 2 for file in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
