"""Cost files and tables on which a query must agree with `decide`."""

import json
import random
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import product
from math import inf, nan

import pyarrow as pa

from support import ROOT

STORED_CALIBRATOR = ROOT / "tests/stored/models/format_1/calibrator.json"


@dataclass(frozen=True)
class Case:
    costs: str
    rows: pa.Table
    flags: tuple[str, ...] = ()
    model: dict | None = None


def crossed(**columns):
    """Every combination of the values. Names joined by __ are columns whose values go together."""
    names = [name for key in columns for name in key.split("__")]
    rows = [
        [cell for part in parts for cell in (part if isinstance(part, tuple) else [part])]
        for parts in product(*columns.values())
    ]
    return pa.table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))


def one_formula_a_row(formulas, params=None, lookups=None, **columns):
    """The column `which` bars all actions but one, whose expected cost is then its formula's value."""
    costs = {
        "params": params or {},
        "lookups": lookups or {},
        "classes": ["a", "b"],
        "actions": [f"f{n}" for n in range(len(formulas))],
        "costs": [formulas, [0] * len(formulas)],
        "allow": {f"f{n}": f"which == {n}" for n in range(len(formulas))},
    }
    rows = crossed(which=range(len(formulas)), a__b=[(1.0, 0.0)], **columns)
    return Case(json.dumps(costs, ensure_ascii=False), rows)


def random_formula(draw, depth):
    if depth == 0 or draw.random() < 0.1:
        return draw.choice(
            ["x", "x", "y", "n", "half", "twice", "0", "1", "2", "0.1", "-3", "(tier == 'gold')"]
        )
    shape = draw.choice(
        ["{} + {}", "{} - {} + {}", "{} * {}", "{} / {}", "{} ** {}", "-{}", "abs({})", "log({})", "sqrt({})",
         "exp({} / 4)", "min({}, {})", "max({}, {}, {})", "{} < {}", "{} >= {}", "{} == {}", "{} != {}",
         "{} <= {} < {}", "{} and {}", "{} or {}", "{} or {} or {}", "not {}", "{} if {} else {}"]
    )  # fmt: skip
    return "(" + shape.format(*(random_formula(draw, depth - 1) for _ in range(3))) + ")"


def random_formulas(seed):
    draw = random.Random(seed)
    formulas = [f"{random_formula(draw, draw.randint(1, 3))} + 0 * n" for _ in range(12)]
    return one_formula_a_row(
        formulas,
        {"half": 0.5, "twice": "2 * y if y else x"},
        x=[-2.0, -0.25, 0.0, 1.0, 3.5, None],
        y=[-1.0, 0.0, 2.0],
        n__tier=[(0, "gold"), (3, None)],
    )


def many_classes(count):
    draw = random.Random(count)
    weights = {f"c{n}": [float(draw.randint(0, 3)) for _ in range(40)] for n in range(count)}
    return Case(f"classes: [{', '.join(weights)}]\ncosts: linear", pa.table(weights), ("--normalize",))


def typed(case, **types):
    schema = pa.schema((field.name, types.get(field.name, field.type)) for field in case.rows.schema)
    return replace(case, rows=case.rows.cast(schema))


def by_key(keys, cells, kind=None):
    """A lookup, a test and a price, all by one column."""
    values = {key: number for number, key in enumerate(keys, 2)}
    costs = {
        "lookups": {"worth": values | {"*": 1}},
        "costs": {"a": {"go": "worth[k]", "stay": 1e6}, "b": {"go": 0, "stay": 0}},
        "allow": {"go": f"k != {keys[0]!r}"},
        "constraints": {"c": {"sum": {"go": 1}, "at_most": 9, "per": "k", "price": {keys[1]: 1e7, "*": 0}}},
    }
    case = Case(json.dumps(costs), crossed(a__b=[(1.0, 0.0)], k=[*cells, None]))
    return typed(case, k=kind) if kind else case


def calibrated(costs, rows, columns, kind="probability", floor=-8.0):
    """The calibrator lists the classes in another order than the cost file."""
    model = json.loads(STORED_CALIBRATOR.read_text())
    model |= {"classes": ["bad", "ok"], "priors": [0.2, 0.8]}
    model |= {"columns": columns, "scores": kind}
    model["calibration"] = {"scales": [0.6 if floor > -100 else 0.002], "bias": [-0.4, 0.4], "floor": floor}
    return Case(costs, rows, model=model)


HUNDREDTHS = [(n / 100, (100 - n) / 100) for n in range(101)]
ODD_PAIRS = [
    (0.49, 0.49), (0.51, 0.51), (0.48, 0.49), (0.52, 0.51), (1.01, 0.0), (-0.01, 1.0), (0.0, 0.0), (2.0, 6.0),
    (None, 1.0), (0.5, None), (nan, 0.5), (inf, 0.0), (0.5, -inf), (1.0, 1e-320), (5e-324, 1.0),
    (1e-310, 3e-310), (1e-299, 1e-301), (1e250, 1e-250), (1e200, 3e200),
]  # fmt: skip
LOG_PAIRS = [
    (0.0, 0.0), (-1.2, 0.3), (2.0, -3.0), (800.0, 799.0), (-9000.0, -9002.0), (0.0, -740.0), (-800.0, 5.0),
    (1e200, 1e200), (-inf, 0.0), (-3.0, -inf), (-inf, -inf), (inf, 0.0), (nan, 0.0), (1.0, None),
    (-1.7e308, 2.0),
]  # fmt: skip
TEXTS = [
    "12", " 7.5 ", "-3", "+4", ".5", "5.", "1e2", "2.5E-3", "1e-120", "007", "", " ", "abc", "12abc", "NA",
    "NaN", "Infinity", "-inf", "1e999", "9" * 400, "1 2", "--1", "1e", "12d", "12f", "0x1F", "0x1p3", "12\r",
    None,
]  # fmt: skip
EXTREME_NUMBERS = [0.0, 5e-324, -1e-299, 1e-160, 0.5, -1.0, -745.0, 709.0, 1e160, 1e300, -1.7e308]

SEVEN_TO_THREE = "costs:\n  ok: {pass: 0, stop: 3}\n  bad: {pass: 7, stop: 0}\n"
SMALL_COSTS = "costs:\n  ok: {pass: 0, stop: 3e-30}\n  bad: {pass: 7e-30, stop: 0}\n"
SHIFTED = "priors: {train: {ok: 0.6, bad: 0.4}, deploy: {ok: 0.9, bad: 0.1}}"
DEPLOYED = "priors: {deploy: {ok: 0.7, bad: 0.3}}"
PAYMENTS = """
params: {fee: 2, lost_sale: 0.1, margin: lost_sale * amount}
costs:
  ok:  {approve: 0,      review: fee, block: 5 + margin}
  bad: {approve: amount, review: fee, block: 0}
"""
AWKWARD = {
    "costs": {
        "it's": {"a'b": 0, 'c"d': 1, "e\\": 0.4, "ü; --": 0.1},
        "x": {"a'b": "col('se`l\"ect; --')", 'c"d': 0, "e\\": 0.4, "ü; --": 0.9},
    },
    "allow": {"e\\": "col('order') != \"o'k\\\\\" and bc_p1 + BC1_cost1 > 0"},
}
LOOKUPS = {
    "rate": {"gold": 0.123456789012345, "7": 1e-20, "ZÜRICH": 3e20, "it's; --": 2, "yes": 5, "*": -1},
    "team": {"gold": "red", "7": "Red", "iron": "blue"},
    "pay": {"red": 10, "blue": 0},
    "launch": {"gold": "2026-03-01", "*": "2024-02-29 12:00"},
}
TIERS = ["Gold ", "iron", "7", "7.0", "07", "Zürich", "it's; --", "T", "1", "red", "", None]
TIMES = [
    "2026-03-01", "2026-02-28T23:59:59.999", " 2026-03-01 00:00:00.5 ", "2026-03-01T00:00", "1900-03-01",
    "2024-02-29 12:00:01Z", "2026-02-28 23:30:00-05:00", "2026-03-01 00:30+02", "2026-02-28 23:59:60",
    "2000-02-29", "1900-02-29", "2026-02-29", "2026-04-31", "2026-13-01", "2026-00-10", "2026-03-01 24:00",
    "2026-03-01 10:61", "2026-03-01 10:00:1.2.3", "2026-03-01x", "9999-12-31 23:59:59", "3/1/2026", "soon",
    "0000-01-01", "", None,
]  # fmt: skip
DATE_TESTS = [
    "t < '2026-03-01'", "t <= '2026-03-01'", "'2000-02-29' < t < '1900-03-01' or t > '2024-02-29 12:00'",
    "t >= launch[tier]", "1 or t > '2026-03-01'", "t == '2026-03-01'",
]  # fmt: skip
NUMBER_KEYS = [
    "1", "20", "0", "-3", "0.5", "250.10", "07", "100", "10000000", "1234567890123456", "0.00001", "1e-7", "",
    "0.30000000000000004",
]  # fmt: skip
TIME_KEYS = [
    "2026-03-01", "2026-03-01T12:30:00", "2026-03-01 12:30:00.25", "2026-10-25T02:30:00+02:00",
    "2026-10-25 01:30:00Z", "2026-03-01 12:30:00.000125 UTC", "2026-03-01 00:00:00+00", "soon",
]  # fmt: skip
MOMENTS = [
    datetime(2026, 3, 1), datetime(2026, 3, 1, 12, 30), datetime(2026, 3, 1, 12, 30, 0, 250_000),
    datetime(2026, 3, 1, 12, 30, 0, 125), datetime(2026, 2, 28, 23, 30),
    # In Paris, the clock shows 02:30 at both of these.
    datetime(2026, 10, 25, 0, 30), datetime(2026, 10, 25, 1, 30),
]  # fmt: skip
INSTANTS = [moment.replace(tzinfo=UTC) for moment in MOMENTS]
IN_PARIS = pa.timestamp("us", "Europe/Paris")
ZONED_TESTS = [
    "t >= '2026-03-01T00:00:00Z'", "t < '2026-03-01 05:00:00+05:30'", "t > '2026-10-25T02:45:00+02:00'",
    "t > '2026-03-01 07:30:00-05:00'",
]  # fmt: skip
PRICED = (
    PAYMENTS
    + """allow: {review: minutes != 7}
constraints:
  desk:
    sum: {review: minutes}
    at_most: shift
    per: [day:week, region]
    price: {north: 0.25, "7": 0, "*": 1.5}
  blocks: {sum: action == "block", at_least: 10, price: 3}
  bad_rate: {mean: truth == "bad", among: action == "approve", at_most: 5%, price: 40, aim: 2%}
  caught: {mean: action != "approve", among: amount * (truth == "bad"), at_least: 0.9 + 0 * shift, price: 0.5}
"""
)

CASES = {
    "doubles as keys": by_key(
        NUMBER_KEYS,
        [
            1.0,
            20.0,
            2.0,
            0.0,
            -3.0,
            0.5,
            250.1,
            7.0,
            100.0,
            1e7,
            1234567890123456.0,
            1e-5,
            1e-7,
            0.1 + 0.2,
            0.3,
            1e300,
            nan,
            inf,
        ],
    ),
    "singles as keys": by_key(["1", "0.1", "16000000", "2.7"], [1.0, 0.1, 1.6e7, 2.7, 2.5], pa.float32()),
    "decimals as keys": by_key(
        [*NUMBER_KEYS, "12345678901234567891"],
        map(
            Decimal,
            [
                "1",
                "20",
                "2",
                "0",
                "-3",
                "0.5",
                "250.1",
                "7",
                "100",
                "0.00001",
                "12345678901234567891",
                "12345678901234567892",
            ],
        ),
        pa.decimal128(38, 9),
    ),
    "texts as numbers' keys": by_key(
        [*NUMBER_KEYS, "v1", "v2.0", "-", "nan"],
        [
            "1.0",
            "1.00",
            "20.0",
            "2.0",
            "0.0",
            ".0",
            "-3.0",
            "0.50",
            "250.1",
            "250.10",
            "07.0",
            "1e0",
            "v1.0",
            "v2.0",
            "-.0",
            "NaN",
        ],
    ),
    "booleans as keys": by_key(["yes", "0"], [True, False]),
    "dates as keys": by_key(TIME_KEYS, [date(2026, 3, 1), date(2026, 3, 2)]),
    "times as keys": by_key(TIME_KEYS, MOMENTS),
    "times in a named zone as keys": by_key(TIME_KEYS, INSTANTS, IN_PARIS),
    "texts as times' keys": by_key(
        TIME_KEYS,
        [
            *TIMES,
            "2026-03-01t12:30:00.250",
            "2026-10-25 00:30:00 +0000",
            "2026-03-01 01:00:00+01",
            "2026-03-01T00:00Z",
        ],
    ),
    "a long lookup": by_key(
        [f"{stem}{n}{end}" for n in range(1, 700) for stem, end in (("it's\n", ""), ("", ""), ("", ".5"))],
        ["It's\n1", "it's\n699", "1", "698.0", "3.5", "700"],
    ),
    "a long lookup of fractions": by_key([f"{n}.5" for n in range(300)], [0.5, 1.5, 299.5, 2.0]),
    "offsets as text": one_formula_a_row(ZONED_TESTS, t=TIMES),
    "typed times": one_formula_a_row(ZONED_TESTS + DATE_TESTS[:2], t=[*MOMENTS, None]),
    "times in a named zone": typed(one_formula_a_row(ZONED_TESTS, t=[*INSTANTS, None]), t=IN_PARIS),
    "a calibrator": calibrated(
        SEVEN_TO_THREE, crossed(ok__bad=HUNDREDTHS + ODD_PAIRS), {"ok": "ok", "bad": "bad"}
    ),
    "a calibrator of a lone score, with priors": calibrated(
        SEVEN_TO_THREE + DEPLOYED, crossed(p=[0.0, 1e-9, 0.2, 0.7, 1.0, 1.001, 2.0, None]), {"bad": "p"}
    ),
    "a calibrator of logits": calibrated(
        SEVEN_TO_THREE, crossed(ok__bad=LOG_PAIRS), {"ok": "ok", "bad": "bad"}, "logit", floor=-790.0
    ),
    "lists and lookups": one_formula_a_row(
        [
            "rate[tier]",
            "rate[tier] * rate[tier]",
            "pay[team[tier]]",
            "team[tier] == 'red'",
            "tier == team[other]",
            "team[tier] != team[other]",
            "tier in ['gold', '7', '']",
            "tier not in ['true', 'iron']",
            "not (tier in ['gold', 'iron'])",
            "n in [1, 2]",
            "n in ['1', '7']",
        ],
        lookups=LOOKUPS,
        tier=TIERS,
        other__n=[("gold", 1), ("iron", 7), ("tin", None)],
    ),
    "dates as text": one_formula_a_row(DATE_TESTS, lookups=LOOKUPS, t=TIMES, tier=["gold", "iron"]),
    "typed dates": one_formula_a_row(
        DATE_TESTS, lookups=LOOKUPS, t=[date(2026, 3, 1), date(2026, 2, 28), None], tier=["gold"]
    ),
    "each month's first day": one_formula_a_row(
        [
            f"(t >= '{day}') + (t > '{day}')"
            for day in ("1999-12-01", "2000-03-01", "2024-08-01", "2100-11-01")
        ],
        t=[f"{year}-{month:02}-01" for year in (1999, 2000, 2024, 2100) for month in range(1, 13)],
    ),
    "one formula": Case(
        "classes: [a, b, c]\nlookups: {team: {a: red, b: red, c: blue}}\nabstain: 2\n"
        "costs: (0 if truth == action else 1 if team[truth] == team[action] else far) + (action != last) / 4",
        crossed(
            a__b__c=[(0.35, 0.25, 0.4), (0.1, 0.1, 0.8), (0.5, 0.5, 0.0)], far=[2, 9, None], last=["b", "z"]
        ),
    ),
    "an unscored class": Case(
        "costs: {other: {pass: 5, stop: x}, ok: {pass: 0, stop: 3}, bad: {pass: 7, stop: 0}}\n"
        "unscored: [other]\n" + SHIFTED,
        crossed(p=[0.0, 0.5, 0.9, None], x=[1.0, None]),
        ("--prob", "bad=p"),
    ),
    "single precision": Case(
        SEVEN_TO_THREE + "allow: {stop: x <= 0.1}",
        crossed(ok__bad=HUNDREDTHS, x=[0.1]).cast(pa.schema(dict.fromkeys(["ok", "bad", "x"], pa.float32()))),
    ),
    "scores by action": Case(
        SEVEN_TO_THREE,
        crossed(p_pass=[0.0, 0.2, 0.6, None], p_stop=[0.1, 0.9, 2.0]),
        ("--prob", "bad=p_{action}"),
    ),
    "prices": Case(
        PRICED,
        crossed(
            ok__bad=HUNDREDTHS[::10],
            amount=[0.0, 30.0, -1.0, None],
            minutes__region=[(2.0, " North"), (9.0, "7.0"), (1.0, None), (7.0, "north"), (None, "north")],
            shift__day=[(100, "2026-03-02")],
        ),
    ),
    "prices that tie": Case(
        SEVEN_TO_THREE + "constraints:\n  a: {sum: {stop: 0.1}, at_most: 9, price: 1e7}\n"
        "  b: {mean: {stop: 1}, at_least: 30%, price: 999999}",
        crossed(ok__bad=HUNDREDTHS),
    ),
    "prices by two keys": Case(
        SEVEN_TO_THREE + "constraints:\n  a: {sum: {stop: 1}, at_most: 9, per: 'g,h', price: "
        """{n / 1: 1, n / 2: 1, s / 1: 5, '"a / b" / 1': 2, " / 2": 3, "*": 0}}""",
        crossed(ok__bad=HUNDREDTHS[::10], g=["n", "S", "a / b", "", "e"], h=[1, 2]),
    ),
    "prices on scores by action": Case(
        SEVEN_TO_THREE + 'constraints: {a: {mean: truth == "bad", among: {pass: 1}, at_most: 30%, price: 9}}',
        crossed(p_pass=[0.0, 0.2, 0.3, 0.6], p_stop=[0.1, 0.5, 0.9]),
        ("--prob", "bad=p_{action}"),
    ),
    "ties": Case(SEVEN_TO_THREE, crossed(ok__bad=HUNDREDTHS)),
    "ties the other way": Case("actions: [stop, pass]\n" + SEVEN_TO_THREE, crossed(ok__bad=HUNDREDTHS)),
    "ties with gains": Case(
        "costs:\n  ok: {bet: -3, wait: 0, sell: 7e6}\n  bad: {bet: 7, wait: 0, sell: -3e6}",
        crossed(ok__bad=HUNDREDTHS),
    ),
    "near ties": Case(
        "costs:\n  ok: {x: 1, y: 0.999999999999999, z: 1}\n  bad: {x: 1, y: 1, z: 0.99999999999}",
        crossed(ok__bad=HUNDREDTHS),
    ),
    "free actions": Case("classes: [ok, bad]\ncosts: [[0, 0], [0, 0]]", crossed(ok__bad=ODD_PAIRS)),
    "one action": Case("costs: {ok: {go: 1}, bad: {go: 2}}", crossed(ok__bad=ODD_PAIRS)),
    "odd probabilities": Case(SEVEN_TO_THREE, crossed(ok__bad=ODD_PAIRS)),
    "small costs": Case(SMALL_COSTS, crossed(ok__bad=[*ODD_PAIRS, (1.0, 1e-299)])),
    "normalize": Case(SEVEN_TO_THREE, crossed(ok__bad=ODD_PAIRS), ("--normalize",)),
    "priors": Case(SEVEN_TO_THREE + SHIFTED, crossed(ok__bad=HUNDREDTHS + ODD_PAIRS)),
    "a class that has died out": Case(
        SEVEN_TO_THREE + "priors: {train: uniform, deploy: {ok: 0, bad: 1}}", crossed(ok__bad=HUNDREDTHS)
    ),
    "lone probability": Case(
        SEVEN_TO_THREE, crossed(p=[0.0, 0.3, 0.31, 1.0, 1.001, 1.03, -0.1, nan, None]), ("--prob", "bad=p")
    ),
    "lone first class with priors": Case(
        SEVEN_TO_THREE + SHIFTED, crossed(p=[0.0, 0.2, 0.7, 1.0, 2.0]), ("--prob", "ok=p", "--normalize")
    ),
    "logits": Case(SEVEN_TO_THREE, crossed(ok__bad=LOG_PAIRS), ("--scores", "logit")),
    "logits as text": Case(SEVEN_TO_THREE, crossed(ok=TEXTS, bad=["0"]), ("--scores", "logit")),
    "logits of a class that has died out": Case(
        SEVEN_TO_THREE + "priors: {train: uniform, deploy: {ok: 0, bad: 1}}",
        crossed(ok__bad=LOG_PAIRS),
        ("--scores", "logit"),
    ),
    "lone log-odds": Case(
        SEVEN_TO_THREE + SHIFTED,
        crossed(z=[-inf, -800.0, -1.0, 0.0, 2.0, 800.0, inf, nan, None]),
        ("--scores", "logit", "--prob", "bad=z"),
    ),
    "likelihoods": Case(
        SEVEN_TO_THREE + DEPLOYED, crossed(ok__bad=HUNDREDTHS + ODD_PAIRS), ("--scores", "likelihood")
    ),
    "log-likelihoods": Case(
        SEVEN_TO_THREE + DEPLOYED, crossed(ok__bad=LOG_PAIRS), ("--scores", "log-likelihood")
    ),
    "amounts": Case(
        PAYMENTS,
        crossed(ok__bad=HUNDREDTHS[::10], amount=[0.0, 20.0, 99.99, -50.0, 1e-200, 1e299, inf, nan, None]),
        ("--set", "fee=4"),
    ),
    "amounts as text": Case(PAYMENTS, crossed(p_ok__p_bad=[("0.9", "0.1"), ("1", "x")], Amount=TEXTS)),
    "integers": one_formula_a_row(
        [
            "x / y",
            "1 / 2 + x",
            "x * y * y * y",
            "(x > 0) / (1 + (y > 0))",
            "min(x, 3) / 2",
            "y ** -1",
            "- -x - -1",
        ],
        x=[0, 7, -2_000_000_000],
        y=[0, 2, 9_000_000_000_000_000_001],
    ),
    "allow": Case(
        PAYMENTS + "allow: {approve: amount < 100, review: tier != ' Gold',"
        " block: tier == 'ZÜRICH' or '' == tier}",
        crossed(
            ok__bad=[(1.0, 0.0), (0.8, 0.2), (0.0, 1.0)],
            amount=[50.0, 500.0, None],
            tier=["gold", " GOLD\t", "\u00a0gold\r\n", "golden", "Zürich", "ZÜRICH ", "Zurich", "", None],
        ),
    ),
    "text tests on other types": one_formula_a_row(
        ["n == '7'", "flag == 'TRUE'"], n=[7, 8, None], flag=[True, False]
    ),
    "a long word in capitals": one_formula_a_row(["t == 'екатеринбург'"], t=["ЕКАТЕРИНБУРГ", "Пермь"]),
    "barred cells go unchecked": Case(
        "costs:\n  ok: {pass: 1, call: 1/phones}\n  bad: {pass: 9, call: log(value)}\nallow: {call: phones}",
        crossed(ok__bad=[(1.0, 0.0), (0.5, 0.5)], phones=[0, 2, None], value=[2.0, -1.0, None]),
    ),
    "constant conditions": Case(
        "params: {open: 0}\n" + SEVEN_TO_THREE + "abstain: 1\nallow: {stop: open, pass: true}",
        crossed(ok__bad=HUNDREDTHS[::10]),
    ),
    "undefined steps": one_formula_a_row(
        [
            "1 / (1 / x)",
            "min(1 / x, 5)",
            "log(x) > 0",
            "sqrt(x) ** 0",
            "x ** 0.5",
            "x ** y",
            "exp(1000 * x)",
            "0 ** x",
            "(-8) ** x",
            "1 if 1 else x",
            "y or log(x)",
            "log(x) or 1",
            "y and 1 / 0",
            "x if y else 1 / 0",
        ],
        x=[-1.0, 0.0, 0.5, 2.0, None],
        y=[-1.0, 0.0, 1.0],
    ),
    "long formulas": one_formula_a_row(
        [
            "1 + 0.5 * (" * 40 + "x" + ")" * 40,
            " + ".join(["x"] * 250),
            f"max({', '.join(f'x + {n}' for n in range(16))})",
        ],
        x=[-1.0, 3.0, None],
    ),
    "params that double up": one_formula_a_row(
        ["p24"], {"p0": "x"} | {f"p{n}": f"p{n - 1} + abs(p{n - 1})" for n in range(1, 25)}, x=[1.0, -1.0]
    ),
    "awkward names": Case(
        json.dumps(AWKWARD, ensure_ascii=False),
        crossed(p__q=HUNDREDTHS[::10], w=[5], o=["O'K\\", "no"], b=[1], c=[2], d=["x"]).rename_columns(
            ["p.it's", "p.x", 'se`l"ect; --', "order", "bc_p1", "BC1_cost1", "bc2_in"]
        ),
    ),
    "thirty classes": many_classes(30),
    **{f"random formulas {seed}": random_formulas(seed) for seed in range(4)},
}

EXTREMES = one_formula_a_row(
    ["x + y", "x * y", "x / y", "x ** y", "exp(x) * exp(y)", "sqrt(x) / 1e200", "x * 1e-200 * y",
     "log(x) * y", "(x - y) * 0.001", "x * 1e100", "2 ** x"],
    x=EXTREME_NUMBERS,
    y=EXTREME_NUMBERS,
)  # fmt: skip


def of_amounts(costs, rows, flags):
    return Case(f"truth: number\n{costs}\n", rows, tuple(flags.split()))


SHELF = "costs: price * max(truth - action, 0) + max(action - truth, 0)"
OFFERS = "costs: {none: 1 - share * truth, post: 3 - share * truth, call: 5 - SHARE * truth}"
DRAWS = crossed(
    price=[0.5, 2.0, 7.0, None], s1__s2__s3=[(0.0, 0.0, 9.0), (31.5, 12.0, 20.0), (4.0, None, 1.0)]
)
EFFECTS = crossed(share=[0.25, 0.5], other=[0.25], m_post=[-2.0, 8.0, 9.0], m_call=[0.0, 30.0, None])
SAMPLES = "--forecast s{} --scores samples"
CASES |= {
    "samples, written out": of_amounts(f"actions: 0:30:10\nabstain: 9\n{SHELF}", DRAWS, SAMPLES),
    "samples, joined to many actions": of_amounts(f"actions: 0:200:0.5\n{SHELF}", DRAWS, SAMPLES),
    "samples with gains and prices": of_amounts(
        "actions: 0:40:1\ncosts: action - price * min(truth, action)\nconstraints:\n"
        "  room: {sum: action * price, at_most: 9, price: 0.1}\n"
        "  service: {mean: truth > action, at_most: 10%, price: 6}",
        DRAWS,
        SAMPLES,
    ),
    "samples with prices by group, and a fallback": of_amounts(
        f"actions: 0:40:1\n{SHELF}\n"
        "constraints: {room: {sum: action, at_most: 9, per: price, price: {2: 0.5, '*': 0.25}}}",
        DRAWS,
        SAMPLES + " --fallback 7",
    ),
    "a mean for each action": of_amounts(
        OFFERS.replace("SHARE", "other"),
        EFFECTS.append_column("m_none", pa.array([1.0] * len(EFFECTS))),
        "--forecast m_{action}",
    ),
    "uplifts": of_amounts(OFFERS.replace("SHARE", "share"), EFFECTS, "--forecast m_{action} --scores uplift"),
}
