"""HiGHS on the whole linear programme, from ready-made matrices. It does not make split rows whole."""

import sys
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

folder = Path(sys.argv[1])
costs, bounds = np.load(folder / "costs.npy"), np.load(folder / "bounds.npy")
actions, rows = costs.shape
one_action = sparse.hstack([sparse.eye(rows)] * actions)
solved = optimize.linprog(
    costs.ravel(), sparse.load_npz(folder / "uses.npz"), bounds, one_action, np.ones(rows)
)
(folder / "optimum.txt").write_text(str(float(solved.fun)))
