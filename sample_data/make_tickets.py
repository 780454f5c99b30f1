"""Writes tickets.jsonl: synthetic answers of a model server that is too sure of itself."""

import json
from pathlib import Path

import numpy as np

TEAMS = ["billing", "delivery", "returns", "account", "other"]
ROWS, LISTED, BOLDNESS = 2000, 3, 2


def main() -> None:
    random = np.random.default_rng(0)
    with Path(__file__).with_name("tickets.jsonl").open("w") as file:
        for number, true in enumerate(random.dirichlet([0.07] * len(TEAMS), ROWS), 1):
            scores = true**BOLDNESS / (true**BOLDNESS).sum()
            top = [
                {"label": TEAMS[at], "score": int(1e4 * scores[at]) / 1e4}
                for at in np.argsort(-scores)[:LISTED]
            ]
            row = {"id": number, "output": {"top": top}, "team": random.choice(TEAMS, p=true)}
            file.write(json.dumps(row, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
