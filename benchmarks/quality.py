"""What `fit` and its peers cost on the same folds, over the cost of the best constant action.

Row i is in fold i mod 3. The peers run at their defaults. docs/reference/measurements.md gives the results.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BAYESCOST, print_table, race
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayescost_cli.costs.file import load_cost_file
from bayescost_cli.inputs.costs import CostReader
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files

FOLDS = 3

PER_ROW = "costs:\n  {}: {{leave: cost_tn, act: cost_fp}}\n  {}: {{leave: cost_fn, act: cost_tp}}\n"
TRIAGE = "classes: [{}]\ncosts: [[0, 1, 2], [5, 0, 1], [20, 5, 0]]\n"
KNOWN = {  # the start of a file's name: its label, costs and other columns that are no features
    "german": ("credit_risk", "miss_cost: {good: 1, bad: 5}\n", []),
    "bank": ("y", PER_ROW.format("no", "yes"), ["cost_tn", "cost_fp", "cost_fn", "cost_tp"]),
    "churn": ("churn", PER_ROW.format(0, 1), ["id", "cost_tn", "cost_fp", "cost_fn", "cost_tp"]),
    "ctg": ("NSP", TRIAGE.format("normal, suspect, pathologic"), []),
    "thyroid": ("class", TRIAGE.format("3, 2, 1"), []),
}


@dataclass
class DataSet:
    path: Path
    label: str
    cost_file: Path
    excluded: list[str]

    def __post_init__(self) -> None:
        costs = load_cost_file(str(self.cost_file))
        self.actions = list(costs.actions)
        self.texts = pd.read_csv(self.path, dtype=str, keep_default_na=False)
        frame = pd.read_csv(self.path).drop(columns=[self.label, *self.excluded])
        self.features = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        self.labels = self.texts[self.label].map(Vocabulary(costs.classes, "classes").code).to_numpy()
        if (self.labels < 0).any():
            sys.exit(f"{self.path}: every label must be a class of the cost file")
        self.costs = np.concatenate(list(self._cost_blocks(costs)))  # (row, class, action)
        self.paid = self.costs[np.arange(len(self.labels)), self.labels]  # (row, action)

    def _cost_blocks(self, costs):
        with Files([str(self.path)], ReadOptions()).open(lambda columns: None) as table:
            header = Header(table.layouts[0].columns)
            for block in table.blocks():
                rows = Rows(block(), header.columns)
                matrix = CostReader(header, costs).read(rows)
                by_class = [matrix.given(np.full(rows.size, label)) for label in range(len(costs.classes))]
                yield np.transpose(by_class, (2, 0, 1))

    def fit_command(self, table: Path) -> list:
        return [
            BAYESCOST,
            "fit",
            table,
            "-q",
            "--label",
            self.label,
            *(f"--exclude={c}" for c in self.excluded),
        ]

    def cheapest(self, posteriors, rows):
        return np.einsum("ry,rya->ra", posteriors, self.costs[rows]).argmin(axis=1)

    def relative_cost(self, method, seed: int) -> float:
        total = 0.0
        for fold in range(FOLDS):
            test = np.arange(len(self.labels)) % FOLDS == fold
            total += self.paid[np.flatnonzero(test), method(self, ~test, test, seed)].sum()
        return total / self.paid.sum(axis=0).min()


def bayescost(data, train, test, seed):
    with tempfile.TemporaryDirectory() as folder:
        known, new, model, decided = (Path(folder, name) for name in ("a.csv", "b.csv", "m.json", "c.csv"))
        data.texts[train].to_csv(known, index=False)
        data.texts[test].drop(columns=data.label).to_csv(new, index=False)
        subprocess.run([*data.fit_command(known), "--seed", str(seed), "-o", model], check=True)
        subprocess.run(
            [BAYESCOST, "decide", new, "-q", "-c", data.cost_file, "--model", model, "-o", decided],
            check=True,
        )
        return pd.read_csv(decided, dtype=str, keep_default_na=False)["decision"].map(data.actions.index)


def calibrated_trees(data, train, test, seed):
    model = CalibratedClassifierCV(HistGradientBoostingClassifier(random_state=seed))
    posteriors = model.fit(data.features[train], data.labels[train]).predict_proba(data.features[test])
    return data.cheapest(posteriors, test)


def catboost(data, train, test, seed):
    from catboost import CatBoostClassifier

    named = list(data.features.select_dtypes("category"))
    features = data.features.assign(**{name: data.texts[name] for name in named})  # it takes no NaN there
    model = CatBoostClassifier(
        cat_features=named, random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False
    )
    return data.cheapest(model.fit(features[train], data.labels[train]).predict_proba(features[test]), test)


def tuned_threshold(data, train, test, seed):
    def gain(labels, actions):
        return -data.paid[labels.index, actions].sum()

    trees = HistGradientBoostingClassifier(random_state=seed)
    model = TunedThresholdClassifierCV(trees, scoring=make_scorer(gain), random_state=seed)
    return model.fit(data.features[train], pd.Series(data.labels)[train]).predict(data.features[test])


def empulse(name):
    def method(data, train, test, seed):
        import empulse.models

        model = getattr(empulse.models, name)()
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        numbers = pd.get_dummies(data.features).to_numpy(float)
        numbers = make_pipeline(SimpleImputer(), StandardScaler()).fit(numbers[train]).transform(numbers)
        tn, fp, fn, tp = data.costs[train].reshape(-1, 4).T
        with warnings.catch_warnings(action="ignore"):
            model.fit(numbers[train], data.labels[train], tn_cost=tn, fp_cost=fp, fn_cost=fn, tp_cost=tp)
        return model.predict(numbers[test]).astype(int)

    return method


ANY_COSTS = {"bayescost": bayescost, "CatBoost": catboost, "Calibrated trees": calibrated_trees}
TWO_BY_TWO = {
    "Tuned threshold": tuned_threshold,
    **{f"empulse {kind}": empulse(f"{kind}Classifier") for kind in ("CSBoost", "CSLogit", "CSForest")},
}
METHODS = ANY_COSTS | TWO_BY_TWO


def print_costs(data_sets: list[DataSet], names: list[str], seeds: int) -> None:
    methods = {name: METHODS[name] for name in names}
    print(f"| Data | {' | '.join(methods)} |\n|---|{'--:|' * len(methods)}")
    for data in data_sets:
        cells = []
        for name, method in methods.items():
            if name in TWO_BY_TWO and data.costs.shape[1:] != (2, 2):
                cells.append("–")
                continue
            costs = [data.relative_cost(method, seed) for seed in range(seeds)]
            spread = f" ({min(costs):.3f}–{max(costs):.3f})" if np.ptp(costs) >= 0.0005 else ""
            cells.append(f"{np.mean(costs):.3f}{spread}")
        print(f"| {data.path.name} | {' | '.join(cells)} |", flush=True)


def print_times(data: DataSet, folder: Path, rounds: int) -> None:
    """The tenfold table repeats each row, with a little noise in its numbers so that they stay distinct."""
    random = np.random.default_rng(0)
    tenfold = pd.concat([data.texts] * 10, ignore_index=True)
    for name, values in data.features.select_dtypes("number").items():
        if values.nunique() > 20:
            tenfold[name] = np.tile(values, 10) + random.normal(0, values.std() / 20, len(tenfold)).round(4)
    tenfold.to_csv(folder / "tenfold.csv", index=False)
    peer = [sys.executable, Path(__file__).with_name("peers") / "calibrated_trees.py"]
    for table, rows in ((data.path, len(data.labels)), (folder / "tenfold.csv", len(tenfold))):
        commands = {
            "bayescost fit": data.fit_command(table),
            "calibrated trees": [*peer, table, data.label, *data.excluded],
        }
        print_table(f"{data.path.name}, {rows:,} rows", race(commands, rounds), "calibrated trees")


def zero_one(path: Path, label: str, folder: Path) -> Path:
    classes = sorted(set(pd.read_csv(path, usecols=[label], dtype=str)[label]))
    costs = folder / f"{path.name}.yaml"
    costs.write_text(json.dumps({"classes": classes, "costs": "zero-one"}))
    return costs


def describe(path: Path, arguments: argparse.Namespace, folder: Path) -> DataSet:
    if arguments.label:
        costs = arguments.costs or zero_one(path, arguments.label, folder)
        return DataSet(path, arguments.label, costs, arguments.exclude)
    for start, (label, costs, excluded) in KNOWN.items():
        if path.name.startswith(start):
            (folder / f"{start}.yaml").write_text(costs)
            return DataSet(path, label, folder / f"{start}.yaml", excluded)
    sys.exit(f"{path} needs --label, as its name starts with none of {', '.join(KNOWN)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="CSV files")
    parser.add_argument("--label")
    parser.add_argument(
        "--costs", type=Path, help="a cost file without priors, limits or allow; by default zero-one"
    )
    parser.add_argument("--exclude", type=lambda text: text.split(","), default=[], metavar="A,B")
    parser.add_argument("--only", choices=METHODS, action="append", help="a method; by default all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--time", action="store_true", help="time the fit instead, also at ten times the rows"
    )
    parser.add_argument("--rounds", type=int, default=3, help="of --time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data_sets = [describe(path, arguments, Path(folder)) for path in arguments.tables]
        if not arguments.time:
            print_costs(data_sets, arguments.only or list(METHODS), arguments.seeds)
        for data in data_sets if arguments.time else ():
            print_times(data, Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
