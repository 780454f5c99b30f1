"""The priced file is the user's own, with the prices added."""

import re

import pytest
import yaml
from commands.price.histories import SCORES, WARD, decided, patients, priced, run

from bayescost_cli import api
from bayescost_cli.commands.price.yaml_text import flow

SCAN = 'scan: {sum: action == "scan", at_most: 50, price: P}'
TIME = "{sum: {scan: length}, at_most: 90"


def body(text):
    """Without the comment on its origin, and with P for each price."""
    return re.sub(
        r"(price|\beast|west|\"\*\"): [\d.]+", r"\1: P", re.sub("# bayescost price: .*\n", "", text)
    )


@pytest.mark.parametrize(
    ("before", "flags", "after"),
    [
        (
            "limits:  # nightly\n  scan: 50  # é staff\n# end\n",
            "",
            f"constraints:  # nightly\n  {SCAN}  # é staff\n# end\n",
        ),
        ("limits: {scan: 50}", "", f"constraints: {{{SCAN}}}\n"),
        ("limits:\nconstraints:\n", "--limit scan=50", f"constraints: {{{SCAN}}}\n"),
        ("limits: {scan: 9}\n", "--limit scan=50", f"constraints: {{{SCAN}}}\n"),
        (
            f"limits:\n  scan: 50  # staff\nconstraints:\n    time: {TIME}}}  # ✓ 😀\n",
            "",
            f"constraints:\n    time: {TIME}, price: P}}  # ✓ 😀\n    # staff\n    {SCAN}\n",
        ),
        (
            "constraints:\n  time:\n    at_most: 90\n    sum: >\n      length *\n      (action == 'scan')\n"
            "\n# end\n",
            "",
            "constraints:\n  time:\n    at_most: 90\n    sum: >\n      length *\n      (action == 'scan')\n"
            "    price: P\n\n# end\n",
        ),
        (
            f"constraints:\n  a: &t {TIME}}}\n  b: *t\n  c: {{<<: *t, per: ward}}\n",
            "",
            f"constraints:\n  a: &t {TIME}, price: P}}\n  b: {{<<: *t, price: P }}\n"
            '  c: {<<: *t, per: ward, price: {east: P, west: P, "*": P}}\n',
        ),
        (
            "constraints:\n  home:\n    price:\n      '*': 3\n    aim: 1%\n"
            "    per: ward\n    mean: {wait: 1}\n    at_least: 50%\n",
            "",
            'constraints:\n  home:\n    price: {east: P, west: P, "*": P}\n'
            "    per: ward\n    mean: {wait: 1}\n    at_least: 50%\n",
        ),
        (
            "params:\n  most: 9  # hours\nconstraints: {scan: {sum: {scan: length}, at_most: most, }}\n",
            "--set 'most=min(90, 99)' --limit scan=50",
            'params:\n  most: "min(90, 99)"  # hours\n'
            "constraints: {scan: {sum: {scan: length}, at_most: most, price: P, }, "
            + SCAN.replace("scan:", "scan_limit:")
            + "}\n",
        ),
    ],
)
def test_only_the_prices_and_overrides_change(work, before, flags, after):
    assert body(priced(work, f"# mine\n{WARD}{before}", flags)) == f"# mine\n{WARD}{after}"


def test_line_ends_and_a_byte_order_mark_stay(work):
    text = priced(work, f"\ufeff---\n{WARD}limits:\n  scan: 50\n".replace("\n", "\r\n"))
    assert body(text) == f"\ufeff---\n{WARD}constraints:\n  {SCAN}\n".replace("\n", "\r\n")


def test_pricing_again_starts_afresh(work):
    first = priced(work, WARD + "limits: {scan: 50}\n")
    assert 'made from "in.csv" with --prob sick=p' in first
    assert priced(work, priced(work, first, table=patients(seed=1))) == first
    assert body(priced(work, first, "--limit scan=70")) == body(first).replace("50", "70")


def test_what_cannot_be_changed_in_place_is_written_afresh(work, capsys):
    text = priced(
        work, f"{WARD}params: {{a: &most 50}}\nlimits: {{scan: *most }}\ncurrency: *most\n", "--set a=2"
    )
    assert "written afresh" in capsys.readouterr().err
    assert yaml.safe_load(text)["params"] == {"a": 2}
    assert (decided(patients(), work.folder / "live.yaml") == "scan").sum() == 50


def test_lookups_are_found_from_the_new_folder(work):
    (work.folder / "out").mkdir()
    work.write("caps.csv", "ward,cap\neast,20\nwest,30\n")
    costs = (
        WARD
        + "lookups: {cap: caps.csv}\nconstraints: {n: {sum: {scan: 1}, at_most: 'cap[ward]', per: ward}}\n"
    )
    assert "{cap: caps.csv}" in priced(work, costs)
    run(work, "price in.csv -c costs.yaml --prob sick=p -o out/live.yaml")
    api.price(patients(), work.folder / "costs.yaml", prob=SCORES).save(work.folder / "out/saved.yaml")
    for name in ("out/live.yaml", "out/saved.yaml"):
        assert "../caps.csv" in work.read(name)
        assert (decided(patients(), work.folder / name) == "scan").sum() == 50


def test_many_groups_with_any_names_take_a_line_each(work, capsys):
    names = ["a: b", "no", "#1", "x, y", "it's", '"q"', "[", "<<", "é\t\u2028.", "- a", "01", "a\nb", "&a"]
    table = patients(650).assign(ward=names * 50)
    text = priced(work, WARD + "constraints:\n  n: {sum: {scan: 1}, at_most: 5, per: ward}\n", table=table)
    assert "afresh" not in capsys.readouterr().err
    assert len(re.findall(r"^    \S.*: [\d.]+[,}]", text, re.MULTILINE)) == len(names) + 1
    assert set((decided(table, work.folder / "live.yaml") == "scan").groupby(table.ward).sum()) == {5}


@pytest.mark.parametrize(
    "text", ["ts:day", "a:", "a #b", "-1", "- 1", "a ", "", "1%", "%", "x" * 200 + " y, z", "😀"]
)
def test_any_text_reads_back(text):
    assert yaml.load(flow({text: [text]}), yaml.BaseLoader) == {text: [text]}


def test_prices_are_not_written_under_the_name_of_a_table(work):
    priced(work, WARD + "limits: {scan: 20}\n")
    refusal = work.fail("price in.csv -c costs.yaml --prob sick=p -o live.csv", status=2)
    assert "a cost file is YAML" in refusal
    assert "live.csv" not in work.files()
