"""Times every feature through the command, Python and C++, on a small table and a large one.

    scripts/setup --dev && cmake --build build/release --target weald_features
    PYTHONPATH=build/release/python .venv/bin/python bench/features.py

A command's time includes starting, reading its files and writing its result.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import weald
from timing import measure, print_table, spell_seconds

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "release"
Works = dict[str, Callable[[], object]]


def customers(rows: int) -> pd.DataFrame:
    """Numbers, categories of 3 to 200 levels, dates and missing cells, and three classes."""
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.lognormal(size=(rows, 10)).round(3)).add_prefix("amount_")
    score = np.log(table.to_numpy()[:, :4] + 0.1) @ random.normal(size=4)
    for levels in 3, 8, 40, 200:
        codes = random.integers(levels, size=rows)
        table[f"kind_{levels}"] = np.char.add("level ", codes.astype(str))
        score += random.normal(scale=0.5, size=levels)[codes]
    table["joined"] = np.datetime64("2015-01-01") + random.integers(3000, size=rows)
    table.loc[random.random(rows) < 0.1, ["amount_1", "kind_8"]] = None
    score += random.normal(scale=0.5, size=rows)
    return table.assign(plan=pd.qcut(score, 3, ["basic", "plus", "premium"]))


def run(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def through_command(table: Path, few: Path, trees: int, scratch: Path) -> Works:
    def command(*words: object) -> Callable[[], object]:
        return partial(run, BUILD / "weald", *words)

    forest, tree, out = scratch / "forest.weald", scratch / "tree.weald", scratch / "out"
    train = "train", table, "--no-score"
    return {
        "start": command("--version"),
        "read": command("columns", table),
        "fit a forest": command(*train, "--trees", trees, "-o", forest),
        "... and score out of bag": command("train", table, "--trees", trees, "-o", forest),
        "fit CART, pruned by 10 folds": command(*train, "--algorithm", "cart", "-o", tree),
        "fit C4.5, pruned": command(*train, "--algorithm", "c45", "-o", out),
        "cross-validate, 5 folds": command("cv", table, "--trees", trees, "--folds", 5),
        "predict": command("predict", forest, table, "-o", out),
        "load": command("show", forest, "--json"),
        "SHAP values of 20 rows": command("explain", forest, few),
        "permutation importance": command("importance", forest, table),
        "HTML report": command("report", forest, table, "-o", out.with_suffix(".html")),
        "rules of the tree": command("show", tree, "--rules"),
        "draw the tree": command("plot", tree, "-o", out.with_suffix(".svg")),
        "export the tree to SQL": command("export", tree, "--to", "sql", "-o", out),
        "export the forest to C": command("export", forest, "--to", "c", "-o", out),
    }


def through_python(table: pd.DataFrame, trees: int, scratch: Path) -> Works:
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    forest = weald.RandomForestClassifier(trees, random_state=0)
    scored = weald.RandomForestClassifier(trees, random_state=0, oob_score=True)
    tree = weald.DecisionTreeClassifier(prune="cv", random_state=0)
    file = scratch / "forest.weald"
    return {
        "start": lambda: run(sys.executable, "-c", "from weald import RandomForestClassifier"),
        "fit a forest": lambda: forest.fit(X, y),
        "... and score out of bag": lambda: scored.fit(X, y),
        "fit CART, pruned by 10 folds": lambda: tree.fit(X, y),
        "fit C4.5, pruned": lambda: weald.C45Classifier().fit(X, y),
        "cross-validate, 5 folds": lambda: weald.cross_validate(forest, X, y, folds=5),
        "predict": lambda: forest.predict(X),
        "save": lambda: forest.save(file),
        "load": lambda: weald.load(file),
        "SHAP values of 20 rows": lambda: forest.shap_values(X[:20]),
        "permutation importance": lambda: weald.permutation_importance(forest, X, y),
        "HTML report": lambda: forest.report(scratch / "out.html", X, y),
        "rules of the tree": tree.rules,
        "draw the tree": lambda: tree.plot(scratch / "out.svg"),
        "export the tree to SQL": lambda: tree.export("sql"),
        "export the forest to C": lambda: forest.export("c"),
    }


def time_faces(table: pd.DataFrame, trees: int) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        whole, few = scratch / "table.csv", scratch / "few.csv"
        table.to_csv(whole, index=False)
        table[:20].to_csv(few, index=False)
        faces = through_command(whole, few, trees, scratch), through_python(table, trees, scratch)
        seconds = [{name: measure(work).best for name, work in face.items()} for face in faces]
        lines = run(BUILD / "bench" / "weald_features", whole, few, trees, scratch).splitlines()
    return [*seconds, {name: float(time) for name, time in (line.split("\t") for line in lines)}]


def main() -> None:
    small = pd.read_csv(ROOT / "examples" / "data" / "credit_g.csv")
    columns = [*time_faces(small, 100), *time_faces(customers(200_000), 30)]
    print("Small: 1,000 rows by 20, 100 trees. Large: 200,000 rows by 15, 30 trees.\n")
    print_table(
        ["Feature", "Small: command", "Python", "C++", "Large: command", "Python", "C++"],
        (
            [name, *(spell_seconds(face[name]) if name in face else "" for face in columns)]
            for name in ["start", *columns[-1]]
        ),
    )


if __name__ == "__main__":
    main()
