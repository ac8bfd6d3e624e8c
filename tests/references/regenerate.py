"""Rewrites the reference results in this folder by running the real programs.

    apt-get install weka default-jdk-headless r-cran-rpart; pip install scikit-learn pandas
    python tests/references/regenerate.py

Each line of a .jsonl file is one result. A tree is given by its `leaves` and `size`, its `tests` as
sorted [depth, column, threshold], and what it predicts for the training rows: `outputs` has the
distinct predictions (probabilities by sorted class, or a value), and `rows` indexes them.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "examples" / "data"
WEKA = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")

TEXTBOOK = ["fish", "lenses", "weather_nominal"]
NUMERIC = ["iris", "diabetes", "glass", "ionosphere"]
MIXED = ["weather_numeric", "credit_g"]
WITH_MISSING = ["vote", "soybean", "labor"]
REGRESSION = ["cpu", "diamonds"]


def read(table, folder=DATA):
    """Features and target. The 0 and 1 of `fish` are categories."""
    frame = pd.read_csv(folder / f"{table}.csv", dtype=str, keep_default_na=False, na_values=[""])
    for name in frame if table in REGRESSION else frame.columns[:-1]:
        if table != "fish" and pd.to_numeric(frame[name].dropna(), "coerce").notna().all():
            frame[name] = frame[name].astype(float)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def packed(predictions):
    rounded = np.reshape(predictions, (len(predictions), -1)).round(6)
    outputs, rows = np.unique(rounded, axis=0, return_inverse=True)
    short = [[int(x) if x.is_integer() else x for x in output] for output in outputs.tolist()]
    return {"outputs": short, "rows": rows.ravel().tolist()}


def write_arff(X, y, path):
    """Names and values are replaced by their positions, so nothing needs quoting."""
    lines, columns = ["@relation table"], []
    for index, column in enumerate([*(X[name] for name in X), y]):
        kind = "numeric"
        if column.dtype != float:
            values = sorted(column.dropna().unique())
            kind = "{" + ",".join(map(str, range(len(values)))) + "}"
            column = column.map({value: str(code) for code, value in enumerate(values)})
        lines.append(f"@attribute c{index} {kind}")
        columns.append(column)
    rows = pd.concat(columns, axis=1).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*lines, "@data", rows]))


def weka(table, learner, scratch):
    X, y = read(table)
    write_arff(X, y, scratch / "table.arff")
    text = output_of("java", "-cp", WEKA, HERE / "RunWeka.java", scratch / "table.arff", *learner)
    version, tree, probabilities = text.split("\n====\n")
    branches = re.findall(r"^([| ]*)c(\d+) (\S+) ([^:\s]+)(:?)", tree, re.MULTILINE)
    tests, above = [], -1
    for bars, column, relation, value, _ in branches:
        depth = bars.count("|")
        if depth > above:
            tests.append(
                [depth, X.columns[int(column)], float(value) if relation == "<=" else None]
            )
        above = depth
    return {
        "table": table,
        "learner": " ".join(learner),
        "program": f"Weka {version}",
        "leaves": max(sum(is_leaf == ":" for *_, is_leaf in branches), 1),
        "size": len(branches) + 1,
        "tests": sorted(tests),
    } | packed(np.loadtxt(probabilities.splitlines()))


def weka_results(scratch):
    for table in TEXTBOOK + NUMERIC + MIXED + WITH_MISSING:
        yield weka(table, ["J48", "-C", "0.25", "-M", "2"], scratch)
        yield weka(table, ["J48", "-U", "-M", "2"], scratch)
    for table in TEXTBOOK:
        yield weka(table, ["Id3"], scratch)


def sklearn_tree(table, parameters, seed):
    X, y = read(table)
    kind = DecisionTreeRegressor if table in REGRESSION else DecisionTreeClassifier
    model = kind(**parameters, random_state=seed).fit(X, y)
    nodes, depths = model.tree_, model.tree_.compute_node_depths()
    path = model.cost_complexity_pruning_path(X, y)
    return {
        "leaves": int(nodes.n_leaves),
        "size": nodes.node_count,
        "tests": sorted(
            [int(depths[n]) - 1, X.columns[nodes.feature[n]], float(f"{nodes.threshold[n]:.7g}")]
            for n in np.flatnonzero(nodes.feature >= 0)
        ),
        "path": [[float(f"{x:.9g}") for x in part] for part in (path.ccp_alphas, path.impurities)],
    } | packed(model.predict(X) if table in REGRESSION else model.predict_proba(X))


def sklearn_results(_):
    """scikit-learn breaks ties at random, so only what 20 seeds agree on is kept."""
    cases = [(table, criterion) for table in NUMERIC for criterion in ("gini", "entropy")]
    for table, criterion in [*cases, ("cpu", "squared_error")]:
        for limit in ({"max_depth": 3}, {"min_samples_leaf": 5}):
            parameters = {"criterion": criterion} | limit
            first, *others = (sklearn_tree(table, parameters, seed) for seed in range(20))
            agreed = {k: v for k, v in first.items() if all(other[k] == v for other in others)}
            if {"leaves", "outputs", "rows"} <= agreed.keys():
                program = f"scikit-learn {sklearn.__version__}"
                yield {"table": table, "parameters": parameters, "program": program} | agreed


def rpart_results(scratch):
    for table in [*TEXTBOOK, *MIXED, "diamonds"]:
        X, y = read(table)
        pd.concat([X, y], axis=1).to_csv(scratch / "table.csv", index=False)
        kinds = "".join("n" if kind.kind == "f" else "c" for kind in [*X.dtypes, y.dtype])
        text = output_of("Rscript", HERE / "run_rpart.R", scratch / "table.csv", kinds)
        version, tests, path, predictions = (part.splitlines() for part in text.split("====\n"))
        yield {
            "table": table,
            "program": f"rpart {version[0]}",
            "leaves": len(tests) + 1,
            "size": 2 * len(tests) + 1,
            "tests": sorted(
                [int(depth), X.columns[int(column)], None if cut == "NA" else float(cut)]
                for depth, column, cut in map(str.split, tests)
            ),
            "cp_and_splits": np.loadtxt(path, ndmin=2).tolist(),
        } | packed(np.loadtxt(predictions))


def gini(y):
    return 1 - (y.value_counts(normalize=True) ** 2).sum()


def gini_index(groups, y):
    return sum(len(part) * gini(part) for _, part in y.groupby(groups)) / len(y)


def textbook_results(_):
    """The figures at the root. Gain is scikit-learn's mutual information."""
    for table in TEXTBOOK:
        X, y = read(table)
        whole, columns = entropy(y.value_counts(), base=2), {}
        for name, column in X.items():
            gain = mutual_info_score(column, y) / np.log(2)
            split_info = entropy(column.value_counts(), base=2)
            columns[name] = {
                "conditional_entropy": whole - gain,
                "gain": gain,
                "split_info": split_info,
                "gain_ratio": gain / split_info,
                "gini_index": gini_index(column, y),
                "gini_one_vs_rest": [gini_index(column == v, y) for v in sorted(set(column))],
            }
        yield {"table": table, "entropy": whole, "gini": gini(y), "columns": columns}


if __name__ == "__main__":
    for results in (weka_results, sklearn_results, rpart_results, textbook_results):
        with tempfile.TemporaryDirectory() as folder:
            lines = [json.dumps(line, separators=(",", ":")) for line in results(Path(folder))]
        name = results.__name__.removesuffix("_results")
        (HERE / f"{name}.jsonl").write_text("\n".join(lines) + "\n")
