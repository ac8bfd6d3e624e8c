"""Runs one program on one case: worker.py SUITE CASE PROGRAM SCRATCH.

Figures are printed as they become known, as lines of `figures {JSON}`, so that the caller can stop
a slow fit. peers.R and TimeJ48.java speak the same way.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np

from contenders import CONTENDERS, Contender, UnsupportedError
from suites import SUITES, Case, Data
from timing import BUDGET_SECONDS, MOST_RUNS, clock, measure, peak_memory

HERE = Path(__file__).parent
WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def report(**figures: Any) -> None:
    print("figures", json.dumps(figures), flush=True)


def report_score(case: Case, data: Data, predicted: Any) -> None:
    errors = np.asarray(predicted).astype(float).reshape(-1, case.outputs)[:, 0] - data.y_test
    score = np.sqrt(np.mean(errors**2)) if case.regression else np.mean(errors == 0)
    report(score=float(score), test_rows=len(errors))


def time_batches(contender: Contender, model: Any) -> None:
    x_test, timings = contender.data.x_test, {}
    for rows in contender.case.batches:
        batch = contender.convert(x_test[np.arange(rows) % len(x_test)])
        runs = max(MOST_RUNS, 1000 // rows)
        timings[rows] = measure(lambda x=batch: contender.predict(model, x), runs).best
    report(batches=timings)


def time_storage(contender: Contender, model: Any) -> None:
    path = contender.scratch / "model"
    contender.save(model, path)
    files = path.rglob("*") if path.is_dir() else [path]
    report(model_bytes=sum(file.stat().st_size for file in files))
    report(load=measure(lambda: contender.load(path), runs=2).best)


def run_in_python(contender: Contender) -> None:
    try:
        version = metadata.version(contender.package)
    except metadata.PackageNotFoundError:  # A build tree on PYTHONPATH.
        version = import_module(contender.package).__version__
    report(version=version, stage="fitting" if contender.trains else "converting")
    (model, seconds), memory = peak_memory(lambda: clock(contender.fit))
    report(stage="fitted")
    if contender.trains:
        report(memory=memory, fit=asdict(measure(contender.fit, first=seconds)))
    x_test = contender.convert(contender.data.x_test)
    predicted, seconds = clock(lambda: contender.predict(model, x_test))
    report(predict=asdict(measure(lambda: contender.predict(model, x_test), first=seconds)))
    report_score(contender.case, contender.data, predicted)
    time_batches(contender, model)
    if contender.trains:
        time_storage(contender, model)


def run_outside(program: str, case: Case, data: Data, scratch: Path) -> None:
    """Hands the rows to R or Java as little-endian doubles, column after column, target last."""
    for name, x, y in (("train", data.x, data.y), ("test", data.x_test, data.y_test)):
        cells = x.toarray() if case.layout == "sparse" else x
        np.vstack([cells.T, y]).astype("<f8").tofile(scratch / name)
    if data.weights is not None:
        data.weights.astype("<f8").tofile(scratch / "weights")
    columns = data.x.shape[1]
    settings = {
        "program": program,
        "columns": columns,
        "classes": 0 if case.regression else int(data.y.max()) + 1,
        "learner": case.learner,
        "trees": case.trees,
        "tries": case.features_per_split(columns),
        "depth": case.max_depth or 0,
        "threads": case.threads,
        "sparse": int(case.layout == "sparse"),
        "categorical": " ".join(map(str, case.categorical)),
        "runs": MOST_RUNS,
        "budget": BUDGET_SECONDS,
    }
    (scratch / "settings").write_text("".join(f"{k}: {v}\n" for k, v in settings.items()))
    if program == "j48":
        command = ["java", "-Xmx12g", "-Xss512m", "-cp", WEKA, str(HERE / "TimeJ48.java")]
    else:
        command = [os.environ.get("WEALD_RSCRIPT", "Rscript"), str(HERE / "peers.R")]
    if status := subprocess.run(command, cwd=scratch, check=False).returncode:
        sys.exit(status)
    report_score(case, data, np.loadtxt(scratch / "predictions"))


def main(suite: str, case_name: str, program: str, scratch: str) -> None:
    case = SUITES[suite].cases[case_name]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: case.threads])
    try:
        if program in CONTENDERS:
            run_in_python(CONTENDERS[program](case, case.load(), Path(scratch)))
        else:
            run_outside(program, case, case.load(), Path(scratch))
    except UnsupportedError as reason:
        sys.exit(str(reason))


if __name__ == "__main__":
    main(*sys.argv[1:])
