"""weald's trees against those of Weka, scikit-learn and rpart: see tests/references."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn import tree as sklearn_tree

import weald

REFERENCES = Path(__file__).parents[1] / "references"
read = runpy.run_path(REFERENCES / "regenerate.py")["read"]


def each_result(program):
    results = [json.loads(x) for x in (REFERENCES / f"{program}.jsonl").read_text().splitlines()]
    names = [f"{r['table']} {r.get('learner') or r.get('parameters', '')}" for r in results]
    return pytest.mark.parametrize("reference", results, ids=names)


def splits_of(model):
    """The number of nodes, and the sorted [depth, column, threshold] of each test."""
    exported = json.loads(model.export("json"))
    nodes, depths, tests = exported["trees"][0]["nodes"], {0: 0}, []
    for number, node in enumerate(nodes):
        if split := node.get("split"):
            depths |= dict.fromkeys(node["children"], depths[number] + 1)
            threshold = split["cases"][0][0] if split["kind"] == "threshold" else None
            tests.append(
                [depths[number], exported["features"][split["feature"]]["name"], threshold]
            )
    return len(nodes), sorted(tests)


def assert_same_tree(model, X, reference):
    size, tests = splits_of(model)
    assert (model.get_n_leaves(), size) == (reference["leaves"], reference["size"])
    if "tests" in reference:
        assert tests == [
            [depth, column, cut and pytest.approx(cut, rel=1e-6, abs=1e-6)]
            for depth, column, cut in reference["tests"]
        ]
    predicted = model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)[:, None]
    expected = np.array(reference["outputs"])[reference["rows"]]
    np.testing.assert_allclose(predicted, expected, rtol=0, atol=1e-6)


def cart(y, library=weald, **parameters):
    kind = library.DecisionTreeRegressor if y.dtype == float else library.DecisionTreeClassifier
    return kind(**parameters)


@each_result("weka")
def test_weka(reference):
    X, y = read(reference["table"])
    model = {
        "J48 -C 0.25 -M 2": weald.C45Classifier(),
        "J48 -U -M 2": weald.C45Classifier(prune="none"),
        "Id3": weald.ID3Classifier(),
    }[reference["learner"]]
    assert_same_tree(model.fit(X, y), X, reference)


@each_result("sklearn")
def test_scikit_learn(reference):
    X, y = read(reference["table"])
    model = cart(y, **reference["parameters"])
    assert_same_tree(model.fit(X, y), X, reference)
    if "path" in reference:
        path = model.cost_complexity_pruning_path(X, y)
        np.testing.assert_allclose(
            [path.ccp_alphas, path.impurities], reference["path"], 1e-7, 1e-12
        )


@each_result("rpart")
def test_rpart(reference):
    X, y = read(reference["table"])
    model = cart(y, min_samples_split=20, min_samples_leaf=7, cp=0.01)
    assert_same_tree(model.fit(X, y), X, reference)
    # rpart only approximates where one tree gives way to the next, so each is tried mid-range.
    cps, splits = np.transpose(reference["cp_and_splits"])
    for cp, count in zip(np.sqrt(cps * [1, *cps[:-1]]), splits, strict=True):
        assert model.set_params(cp=cp).fit(X, y).get_n_leaves() == count + 1


@each_result("textbook")
def test_textbook(reference):
    found = weald.gains(*read(reference["table"]))
    assert (found.entropy, found.gini) == pytest.approx((reference["entropy"], reference["gini"]))
    assert list(found.columns) == list(reference["columns"])
    for name, figures in reference["columns"].items():
        column = found.columns[name]
        column["gini_one_vs_rest"] = [branch["gini_one_vs_rest"] for branch in column["branches"]]
        for figure, expected in figures.items():
            assert column[figure] == pytest.approx(expected, abs=1e-9), (name, figure)


@pytest.mark.parametrize(
    ("criterion", "outputs"),
    [("gini", 1), ("entropy", 2), ("squared_error", 2), ("poisson", 1), ("absolute_error", 1)],
)
def test_each_alpha_prunes_as_scikit_learn_does(criterion, outputs):
    random = np.random.default_rng(3)
    X = random.normal(size=(300, 3)).astype(np.float32)
    y = np.exp(X[:, :outputs] + random.normal(size=(300, outputs))).squeeze()
    y = np.digitize(y, [0.5, 2]) if criterion in ("gini", "entropy") else y
    weights = random.uniform(0.5, 2, 300)
    settings = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 15}
    ours, theirs = cart(y, **settings), cart(y, sklearn_tree, **settings, random_state=0)
    alphas = theirs.cost_complexity_pruning_path(X, y, weights).ccp_alphas
    assert ours.cost_complexity_pruning_path(X, y, weights).ccp_alphas == pytest.approx(alphas)
    for alpha in alphas * 1.000001:
        for model in (ours, theirs):
            model.set_params(ccp_alpha=alpha).fit(X, y, weights)
        assert ours.get_n_leaves() == theirs.get_n_leaves()
        np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
