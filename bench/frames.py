"""Fitting from a DataFrame with text columns, and predicting one NumPy row.

    ~/.cache/weald-bench/peers/bin/python bench/frames.py    # bench/run installs the peers.

A peer's time includes the quickest encoding, by pandas.factorize. Each program runs in a process of
its own, weald's with WEALD_PYTHON if that is set.
"""

import json
import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from contenders import CONTENDERS
from suites import Case, Data
from timing import THREADS, measure, print_table, spell_seconds
from workloads import r_frame

# Workloads that have text columns, as they come from R, and their targets.
FRAMES = {
    "lending": ("modeldata", "lending_club", "Class"),
    "diamonds": ("ggplot2", "diamonds", "price"),
}
FIT_PEERS = ["onedal", "pyfru", "sklearn"]
ROW_TABLES = ["spam", "lending", "letter"]


def time_fit(table: str, program: str) -> float:
    package, name, target = FRAMES[table]
    frame, case = r_frame(package, name), Case(table)
    X, y = frame.drop(columns=target), frame[target]
    text = X.select_dtypes(exclude="number").columns

    if program == "weald":
        forest = "RandomForestRegressor" if case.regression else "RandomForestClassifier"
        estimator = getattr(import_module("weald"), forest)
        return measure(lambda: estimator(case.trees, n_jobs=THREADS).fit(X, y)).best

    def encode() -> Data:
        cells = X.assign(**{column: X[column].factorize()[0] for column in text})
        x = cells.to_numpy(np.float32)
        targets = y.to_numpy(float) if case.regression else y.factorize()[0]
        return Data(x, targets, None, x, targets)

    peer = CONTENDERS[program](case, encode(), Path())
    return measure(lambda: (encode(), peer.fit())).best


def time_row(table: str, program: str) -> float:
    """The mean over 200 different rows, so that no one path stays in the cache."""
    case = Case(table)
    data = case.load()
    model = CONTENDERS[program](case, data, Path()).fit()
    rows = np.split(data.x_test[:200], 200)
    call: Callable[[Any], Any] = (
        model.predict if program == "weald" else lambda row: model.run(None, {"X": row})
    )
    return min(timeit.repeat(lambda: list(map(call, rows)), number=1, repeat=20)) / len(rows)


def in_own_process(work: str, table: str, program: str) -> float:
    python = (
        os.environ.get("WEALD_PYTHON", sys.executable) if program == "weald" else sys.executable
    )
    output = subprocess.check_output([python, __file__, work, table, program], text=True)
    return float(json.loads(output.splitlines()[-1]))


def compare(work: str, title: str, tables: list[str], peers: list[str]) -> None:
    rows = []
    for table in tables:
        ours, *theirs = (in_own_process(work, table, program) for program in ["weald", *peers])
        rows.append([table, *map(spell_seconds, [ours, *theirs]), f"{min(theirs) / ours:.1f}×"])
    print_table([title, "weald", *peers, "ahead by"], rows)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print({"fit": time_fit, "row": time_row}[sys.argv[1]](*sys.argv[2:]))
    else:
        compare("fit", "Fit from a frame", list(FRAMES), FIT_PEERS)
        compare("row", "One row", ROW_TABLES, ["onnx"])
