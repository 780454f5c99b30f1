import pytest

from support import PATIENT_DECISIONS, PATIENTS, SICK_COSTS, decisions, parse_csv, parse_json

BY_STAY = "params: {drug: 3}\ncosts:\n  well: {wait: 0, treat: drug}\n  sick: {wait: 2 * days, treat: drug}\n"
RARELY_SICK = SICK_COSTS + "priors:\n  deploy: {well: 0.9, sick: 0.1}\n"
ONE_BAD_ROW = "id,well,sick\n1,0.9,0.1\n2,n/a,0.5\n3,0.2,0.8\n"


def test_rows_keep_their_text_and_the_report_goes_to_stderr(work):
    result = work.run(f"decide {work.job(PATIENTS)}")
    assert result.out == (
        "id,well,sick,decision,expected_cost\n001,0.9,0.1,wait,1\n002,0.6,0.4,treat,1.6\n003,0.2,0.8,treat,1.2\n"
    )
    assert result.err.startswith("These 3 decisions are expected to cost 3.8")


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("sick,well\n0.1,0.9\n0.4,0.6\n0.8,0.2\n", ""),
        ("risk\n0.1\n0.4\n0.8\n", "--prob sick=risk"),
        ("risk\n0.9\n0.6\n0.2\n", "--prob WELL=Risk"),
        ("p_sick\n0.1\n0.4\n0.8\n", "--prob-pattern 'p_{}'"),
        ("well,sick\n90,10\n3,2\n1e-200,4e-200\n", "--normalize"),
        ("well,sick\n0.891,0.099\n0.612,0.408\n0.196,0.784\n", ""),
        ("well,sick\n2.1972245773362196,0\n900.4054651081082,900\n0,1.3862943611198906\n", "--scores logit"),
        ("z\n-2.1972245773362196\n-0.4054651081081644\n1.3862943611198906\n", "--scores logit --prob sick=z"),
    ],
)
def test_every_way_to_give_the_same_scores(work, table, flags):
    assert decisions(work.decide(table, flags=flags)) == PATIENT_DECISIONS


@pytest.mark.parametrize(
    ("table", "costs", "flags", "expected"),
    [
        ("well,sick\n1,6\n", RARELY_SICK, "--scores likelihood", ("treat", 1.6)),
        ("well,sick\n-inf,-800\n", RARELY_SICK, "--scores log-likelihood", ("treat", 1)),
        ("well,sick\n0.5,0.5\n", RARELY_SICK + "  train: uniform\n", "", ("wait", 1)),
        ("well,sick,days\n0.5,0.5,2\n", BY_STAY, "", ("wait", 2)),
        ("well,sick,days\n0.5,0.5,2\n", BY_STAY, "--set drug=days/2", ("treat", 1)),
        ("well,sick,days\n0.5,0.5,3\n", BY_STAY, "", ("wait", 3)),
        ("well,sick,days,home\n0.5,0.5,, No \n", BY_STAY + 'allow: {wait: home != "no"}\n', "", ("treat", 3)),
    ],
)
def test_priors_formulas_ties_and_bars(work, table, costs, flags, expected):
    assert decisions(work.decide(table, costs, flags)) == [expected]


@pytest.mark.parametrize(
    ("table", "costs", "flags", "words"),
    [
        (ONE_BAD_ROW, SICK_COSTS, "", 'table.csv, line 3, column "well": "n/a" is not a probability'),
        ("well,sick\n0.4,0.5\n", SICK_COSTS, "", "sum to 0.9, not 1"),
        ("well,sick\n-1.2,0.4\n", SICK_COSTS, "", "--scores logit"),
        ("s\n1.03\n", SICK_COSTS, "--prob sick=s", '"1.03" is not a probability'),
        ("well,sick\n0,0\n", SICK_COSTS, "--normalize", "no class possible"),
        ("well,sick\ninf,0\n", SICK_COSTS, "--scores logit", '"inf" is not a logit'),
        (
            "well,sick\n0,1\n",
            SICK_COSTS + "priors: {deploy: {well: 1, sick: 0}}",
            "--scores likelihood",
            "no class",
        ),
        ("p_well,p_sick,p_dead\n0.5,0.2,0.3\n", SICK_COSTS, "", '"p_dead"'),
        ("id,p_sick\n1,0.3\n", SICK_COSTS, "", "--prob sick=p_sick"),
        (PATIENTS, SICK_COSTS, "--scores likelihood", "need priors.deploy"),
        (PATIENTS, RARELY_SICK, "", "needs priors.train"),
        (PATIENTS, BY_STAY, "", '"days", which is neither a param nor a column'),
        ("well,sick,days,Drug\n1,0,1,1\n", BY_STAY, "", "both a param and a column"),
        ("well,sick,days\n1,0,soon\n", BY_STAY, "", 'column "days": "soon"'),
        ("well,sick,days\n1,0,0\n", BY_STAY, "--set drug=1/days", 'where "days" is 0'),
        (PATIENTS, SICK_COSTS + "allow: {wait: well > 0.7, treat: sick > 0.7}", "", "line 3: allow leaves"),
        ("well,sick,y\n1,0,sik\n", SICK_COSTS, "--label y", 'did you mean "sick"'),
        ("well,sick,w\n1,0,-1\n", SICK_COSTS, "--weight w", "not a weight"),
        ("well,sick,old\n1,0,\n", SICK_COSTS, "--compare old", "not one of the actions"),
        (PATIENTS, SICK_COSTS, "--keep name", 'no column "name"'),
        ("well,sick,margin\n1,0,1\n", SICK_COSTS, "--add margin", "--prefix"),
    ],
)
def test_a_refusal_names_the_cause(work, table, costs, flags, words):
    assert words in work.refusal(table, costs, flags + " -o out.csv")
    assert work.files() == ["costs.yaml", "table.csv"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--add realized", "needs --label"),
        ("--add margins", 'did you mean "margin"'),
        ("--prob ill=sick", "not a class"),
        ("--prob sick", "CLASS=COLUMN"),
        ("--prob sick=sick --prob well=sick", "same column"),
        ("--prob sick=sick --prob-vector well", "rule each other out"),
        ("--prob-pattern p_", "must hold one {}"),
        ("--set fee=1", "not a param"),
        ("--limit treat=1.5", "not a limit"),
        ("--precision 0", "--precision"),
        ("--rejects bad.csv", "--on-bad"),
        ("--weight-by-evidence", "likelihood"),
        ("--report r.pdf", ".html"),
        ("--report costs.yaml", "costs.yaml"),
        ("-o costs.yaml", "would destroy"),
        ("- --model -", "only one input"),
    ],
)
def test_misuse_has_status_2(work, flags, words):
    assert words in work.refusal(PATIENTS, flags=flags, status=2)


def test_every_added_column(work):
    table = "id,well,sick,y,home\n1,0.6,0.4,SICK ,yes\n2,1,0,NA,no\n"
    costs = SICK_COSTS + 'allow: {wait: home == "yes"}\n'
    flags = "--label y --keep y,id --prefix x_ --add margin,costs --add posteriors,most-probable,realized"
    assert work.run(f"decide {work.job(table, costs)} -q {flags}").out.splitlines() == [
        "y,id,x_decision,x_expected_cost,x_runner_up,x_margin,x_expected_cost_wait,x_expected_cost_treat,"
        "x_posterior_well,x_posterior_sick,x_most_probable,x_realized_cost",
        "SICK ,1,treat,1.6,wait,2.4,4,1.6,0.6,0.4,well,1",
        "NA,2,treat,2,,,,2,1,0,well,",
    ]


def test_precision_counts_significant_digits(work):
    [row] = work.decide("s\n0.000123456\n", flags="--prob sick=s --precision 3")
    assert row["expected_cost"] == "0.00123"


@pytest.mark.parametrize(("policy", "kept"), [("skip", ["wait", "treat"]), ("blank", ["wait", "", "treat"])])
def test_bad_rows_are_counted_and_written_out(work, policy, kept):
    result = work.run(f"decide {work.job(ONE_BAD_ROW)} --on-bad {policy} --rejects bad.csv --report r.json")
    assert [row["decision"] for row in parse_csv(result.out)] == kept
    assert "warning: 1 bad row" in result.err
    [reject], report = parse_csv(work.read("bad.csv")), parse_json(work.read("r.json"))
    assert (reject["id"], reject["line"], reject["reason"]) == (
        "2",
        "3",
        'column "well": "n/a" is not a probability',
    )
    assert (report["rows"], report["bad_rows"], report["expected"]["total"]) == (2, 1, pytest.approx(2.2))


def test_its_own_output_can_be_decided_again(work):
    costs = "miss_cost: {well: 1, sick: 3}\n"
    once = work.run(f"decide {work.job(PATIENTS, costs)} --add costs").out
    assert all(
        row["decision"] == row["again_decision"] for row in work.decide(once, costs, "--prefix again_")
    )


def test_priors_are_estimated_from_a_pipe(work):
    """Where each score is certain, the estimate is simply the classes' shares."""
    work.job("s\n" + "0\n" * 30 + "1\n" * 10, SICK_COSTS + "priors: {train: uniform, deploy: estimate}\n")
    work.shell("cat table.csv | bayescost decide -c costs.yaml --prob sick=s --report r.json")
    priors = parse_json(work.read("r.json"))["priors"]
    assert (priors["deploy"], priors["converged"]) == (pytest.approx({"well": 0.75, "sick": 0.25}), True)


def test_an_estimate_of_no_such_case_is_warned_of(work):
    costs = SICK_COSTS + "priors: {train: uniform, deploy: estimate}\n"
    job = work.job("s\n0.4\n0.3\n", costs)
    assert "next to 0" in work.run(f"decide {job} --prob sick=s -q").err


def test_the_textbook_bayes_risk(work):
    table = "result,well,sick\nhigh,0.1,0.7\nlow,0.9,0.3\n"
    assert (
        "--weight-by-evidence" in work.run(f"report {work.job(table, RARELY_SICK)} --scores likelihood").err
    )
    report = work.report(table, RARELY_SICK, "--scores likelihood --weight-by-evidence")
    assert report["expected"]["mean"] == pytest.approx(0.09 * 2 + 0.07 * 1 + 0.03 * 10)
    assert report["expected"]["interval"] is None
