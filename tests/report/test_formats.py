"""One result, in every format that people read."""

import html
import os
import pty
import re
import shlex
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from support import PATIENTS, ROOT, SICK_COSTS, parse_csv, parse_json

PAYMENTS = f"{ROOT}/sample_data/payments.csv"
AWKWARD = ["[red]x[/red]", ":cat:", "=SUM(A1)", "<b>&amp;", "*a*_b_|c", "[d](e)", "`f`", "-1+1", "@g", "\\h"]


def grouped(work, names, format):
    table = pd.DataFrame({"s": 0.5, "g": names}).to_csv(index=False)
    return work.run(f"report {work.job(table)} --prob sick=s --by g --format {format}").out


def test_names_stay_text_on_a_terminal(work):
    text = grouped(work, [*AWKWARD, "\x1b[2Jgone"], "table")
    assert all(name in text for name in AWKWARD)
    assert "\x1b" not in text


def test_names_stay_text_in_markdown(work):
    page = MarkdownIt("commonmark").enable("table").render(grouped(work, AWKWARD, "md"))
    plain_cells = re.findall(r"<td[^>]*>([^<]*)</td>", page)
    assert set(AWKWARD) <= set(map(html.unescape, plain_cells))


def test_names_stay_text_in_a_spreadsheet(work):
    groups = {row["group"] for row in parse_csv(grouped(work, AWKWARD, "csv"))}
    assert groups == {"", *("'" + name if name[0] in "=-@" else name for name in AWKWARD)}


def test_the_sheet_spells_out_control_characters_and_survives_a_split_on_semicolons(work):
    text = grouped(work, ["x;=1+2", "\x1b[2Jgone", "\t=3"], "csv")
    assert all(line.isprintable() for line in text.split("\n"))
    assert '\n"x;=1+2",rows,' in text
    assert r"\x1b[2Jgone" in text


def test_the_sheet_has_one_figure_on_each_row_and_gains_stay_numbers(work):
    job = work.job("well,sick,y\n0.2,0.8,sick\n", SICK_COSTS.replace("treat: 1}", "treat: -3}"))
    rows = parse_csv(work.run(f"report {job} --label y --format csv").out)
    figures = {(row["figure"], row["truth"], row["action"]): row["value"] for row in rows}
    assert figures["realized.total", "", ""] == "-3"
    assert figures["realized.confusion", "sick", "treat"] == figures["decisions", "", "treat"] == "1"
    assert figures["realized.interval", "", ""] == ""


@pytest.mark.parametrize("format", ["table", "csv", "md", "html"])
def test_limits_sweeps_and_priors_appear_in_every_format(work, format):
    costs = "params: {miss: 1000}\nmiss_cost: {well: 1, sick: miss}\nlimits: {sick: 1}\n"
    costs += "priors: {train: {well: 0.625, sick: 0.375}, deploy: {well: 0.625, sick: 0.375}}\n"
    job = work.job("well,sick\n0.5,0.5\n0.75,0.25\n", costs)
    text = work.run(f"report {job} --sweep miss=0.0777 --format {format}").out
    assert re.search(r"249\.25?", text)  # the price: 1000 × 0.25 − 0.75
    assert "0.0777" in text
    assert re.search(r"37\.5%|0\.375", text)


@pytest.mark.parametrize("format", ["table", "json", "csv", "md", "html"])
def test_an_input_without_rows_has_a_report(work, format):
    job = work.job("well,sick,y,g\n", SICK_COSTS + "limits: {treat: 1%}\n")
    assert "no rows" in work.run(f"report {job} --label y --by g --format {format}").out


def test_a_hundred_classes_and_many_long_groups_fit_80_columns(work):
    random, classes = np.random.default_rng(0), [f"class_{number}" for number in range(100)]
    frame = pd.DataFrame(random.dirichlet(np.full(100, 0.05), 2000), columns=classes)
    frame["y"] = random.choice(classes, 2000)
    frame["g"] = [f"a rather long name for the group with the number {row % 90}" for row in range(2000)]
    job = work.job(frame.to_csv(index=False), f"classes: [{', '.join(classes)}]\ncosts: quadratic\n")
    lines = work.run(f"report {job} --label y --by g").out.splitlines()
    assert max(len(line) for line in lines if not line.startswith("  bayescost")) <= 80
    assert len(lines) < 280  # no table has more than 30 rows


def test_the_suggested_calibrate_command_runs_and_mends_the_verdict(work):
    frame = pd.read_csv(PAYMENTS)
    frame.assign(**{"my score": frame["p_fraud"] / 6}).to_csv(work.folder / "low.csv", index=False)
    job = f"low.csv -c {ROOT}/configs/payments.yaml --prob 'fraud=my score' --label outcome"
    text = work.run(f"report {job}").out
    [command] = [line for line in text.splitlines() if line.startswith("  bayescost calibrate")]
    assert 'underestimate "fraud"' in text
    work.run(shlex.join(shlex.split(command)[1:]))
    mended = parse_json(work.run(f"report {job} --model calibrator.json --format json").out)
    assert mended["calibration"]["verdict"] == "consistent"


def on_a_terminal(work, line):
    screen, terminal = pty.openpty()
    with work.start(f"unset NO_COLOR; export TERM=xterm; {line}", stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal says that the other side has gone
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode()


def test_colour_is_only_for_a_terminal_that_wants_it(work):
    command = f"bayescost report {work.job(PATIENTS)}"
    assert "\x1b[1m" in on_a_terminal(work, command)
    assert "\x1b" not in on_a_terminal(work, f"NO_COLOR=1 {command}")
    assert "\x1b" not in work.shell(f"FORCE_COLOR=1 {command}").out


def test_progress_is_only_for_a_terminal(work):
    work.job(PATIENTS)
    slow = "(cat table.csv; for i in 1 2 3 4 5 6 7 8; do sleep 0.5; tail -1 table.csv; done)"
    command = f"{slow} | bayescost decide -c costs.yaml -o out.csv --report r.json"
    assert "Deciding" in on_a_terminal(work, command)
    assert work.shell(command).err == ""


def test_a_figure_is_never_cut(work):
    job = work.job(
        "s,y\n" + "0.1,well\n0.3,sick\n0.9,well\n0.1,sick\n" * 30, "miss_cost: {well: 1e12, sick: 4e12}"
    )
    text = work.run(f"report {job} --prob sick=s --label y").out
    saving = parse_json(work.run(f"report {job} --prob sick=s --label y --format json").out)["baselines"][
        "most_probable"
    ]["saving"]
    assert "{:,.0f} to {:,.0f}".format(*saving["interval"])[:-2] in text


@pytest.mark.parametrize(
    ("labels", "priors", "words"),
    [
        (
            "0.01,well\n0.99,sick\n",
            "priors: {train: uniform, deploy: {well: 0.9, sick: 0.1}}",
            "as priors.deploy says, a decision would cost 0.1,",
        ),
        ("0.01,well\n0.01,\n0.99,sick\n", "", "100.0% of the rows that got treat have a label, but 50.0%"),
    ],
)
def test_the_headline_doubts_an_unrepresentative_sample(work, labels, priors, words):
    job = work.job("s,y\n" + labels * 100, SICK_COSTS + priors)
    assert words in " ".join(work.run(f"report {job} --prob sick=s --label y").out.split())
