"""Times SHAP values and permutation importance beside shap, scikit-learn and ranger.

Run it with the interpreter that `bench/run` installs, or any that has weald and the peers:

    ~/.cache/weald-bench/peers/bin/python bench/explaining.py [TABLE ...]

WEALD_PYTHON names another interpreter for weald, and WEALD_RSCRIPT the R that has ranger.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from timing import THREADS, clock, measure, print_table, spell_seconds
from workloads import WORKLOADS, load

REPEATS = 5
SHAP_ROWS = 256
PEER_SHAP_SECONDS = 1.0
# For each comparison: the peer, and the least ratio in geometric mean and on every table.
TARGETS = {
    "SHAP values, for each row": ("shap", 10, 5),
    f"Permutation importance on test rows, {REPEATS} repeats": ("scikit-learn", 10, 3),
    "Permutation importance out-of-bag, 1 repeat": ("ranger", 10, 3),
}


def fit_forest(module: Any, table: str) -> tuple[Any, tuple[np.ndarray, ...]]:
    workload = WORKLOADS[table]
    data = load(table, workload)
    forest = module.RandomForestRegressor if workload.regression else module.RandomForestClassifier
    return forest(workload.trees, random_state=0, n_jobs=THREADS).fit(*data[:2]), data


def time_weald(table: str) -> list[float]:
    import weald

    model, (x, y, x_test, y_test) = fit_forest(weald, table)
    importance = weald.permutation_importance
    assert importance(model, x, y, max_rows=2).basis == "out-of-bag"
    return [
        measure(lambda: model.shap_values(x_test[:SHAP_ROWS])).best / SHAP_ROWS,
        measure(lambda: importance(model, x_test, y_test, n_repeats=REPEATS)).best,
        measure(lambda: importance(model, x, y, n_repeats=1)).best,
    ]


def time_shap(model: Any, x: np.ndarray) -> float:
    """shap has one thread, and takes the same time for every row, so a few rows will do."""
    import shap

    explainer = shap.TreeExplainer(model)  # Off the clock, unlike weald's preparation.
    _, first = clock(lambda: explainer.shap_values(x[:1], check_additivity=False))
    rows = x[: min(SHAP_ROWS, int(PEER_SHAP_SECONDS / first))]
    if len(rows) < 2:
        return first
    return clock(lambda: explainer.shap_values(rows, check_additivity=False))[1] / len(rows)


def time_sklearn(model: Any, x: np.ndarray, y: np.ndarray) -> float:
    """Features run side by side in threads, which spares it a thread pool for each prediction."""
    from joblib import parallel_config
    from sklearn.inspection import permutation_importance

    model.set_params(n_jobs=1)
    with parallel_config(backend="threading"):
        return clock(
            lambda: permutation_importance(model, x, y, n_repeats=REPEATS, n_jobs=THREADS)
        )[1]


def time_ranger(table: str, x: np.ndarray, y: np.ndarray) -> float:
    workload = WORKLOADS[table]
    with tempfile.NamedTemporaryFile() as file:
        np.column_stack([x, y]).astype(np.float64).T.tofile(file.name)
        settings = (x.shape[1], int(not workload.regression), workload.trees, THREADS)
        script = Path(__file__).with_suffix(".R")
        rscript = os.environ.get("WEALD_RSCRIPT", "Rscript")
        return float(subprocess.check_output([rscript, script, file.name, *map(str, settings)]))


def time_peers(table: str) -> list[float]:
    from sklearn import ensemble

    model, (x, y, x_test, y_test) = fit_forest(ensemble, table)
    return [time_shap(model, x_test), time_sklearn(model, x_test, y_test), time_ranger(table, x, y)]


def print_comparison(title: str, seconds: dict[str, tuple[float, float]]) -> bool:
    peer, mean_target, least_target = TARGETS[title]
    ratios = {table: theirs / ours for table, (ours, theirs) in seconds.items()}
    mean, least = geometric_mean(ratios.values()), min(ratios.values())
    is_met = mean >= mean_target and least >= least_target
    print(
        f"{title}: {mean:.1f}x in geometric mean and at least {least:.1f}x, against targets of"
        f" {mean_target}x and {least_target}x: {'met' if is_met else 'MISSED'}\n"
    )
    print_table(
        ["Table", "weald", peer, "Ratio"],
        ([t, *map(spell_seconds, pair), f"{ratios[t]:.1f}x"] for t, pair in seconds.items()),
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    usual = ["spam", "lending", "letter", "diamonds"]
    parser.add_argument("tables", nargs="*", default=usual, help=f"of {', '.join(WORKLOADS)}")
    parser.add_argument("--weald-only", action="store_true", help="print its seconds as JSON")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(WORKLOADS):
        parser.error(f"there is no table {unknown.pop()!r}")
    if arguments.weald_only:
        print(json.dumps({table: time_weald(table) for table in arguments.tables}))
        return 0

    python = os.environ.get("WEALD_PYTHON", sys.executable)
    ours = json.loads(
        subprocess.check_output([python, __file__, "--weald-only", *arguments.tables])
    )
    theirs = {table: time_peers(table) for table in arguments.tables}
    verdicts = [
        print_comparison(title, {table: (ours[table][i], theirs[table][i]) for table in ours})
        for i, title in enumerate(TARGETS)
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
