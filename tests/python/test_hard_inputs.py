"""Small tables that tree libraries often get wrong, through every kind of estimator."""

import signal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import weald

WHOLE = {"n_estimators": 3, "bootstrap": False, "random_state": 0}
CLASSIFIERS = {
    "cart": weald.DecisionTreeClassifier(),
    "id3": weald.ID3Classifier(),
    "c45": weald.C45Classifier(prune="none"),
    "forest": weald.RandomForestClassifier(**WHOLE),
    "extra-trees": weald.ExtraTreesClassifier(**WHOLE),
}
REGRESSORS = {
    "cart": weald.DecisionTreeRegressor(),
    "absolute-error": weald.DecisionTreeRegressor(criterion="absolute_error"),
    "forest": weald.RandomForestRegressor(1, bootstrap=False),
    "extra-trees": weald.ExtraTreesRegressor(1, random_state=0),
}


@pytest.fixture(params=CLASSIFIERS)
def classifier(request):
    return clone(CLASSIFIERS[request.param])


@pytest.fixture(params=REGRESSORS)
def regressor(request):
    return clone(REGRESSORS[request.param])


def column(values, dtype=None):
    return np.array(values, dtype).reshape(-1, 1)


@pytest.mark.parametrize(
    "pair", [(1_700_000_000, 1_700_000_001), (2**53 - 2, 2**53 - 1), (0, 1e-9), (1, np.inf)]
)
def test_close_values_are_parted(classifier, pair):
    X, y = column(pair * 4), list("ab") * 4
    assert list(classifier.fit(X, y).predict(X)) == y


@pytest.mark.parametrize("low", [1_700_000_000, 2**53 - 2])
def test_the_printed_cut_parts_whole_numbers(low):
    tree = weald.DecisionTreeClassifier().fit(column([low, low + 1]), list("ab"))
    assert low <= float(tree.rules()[0].conditions[0].split()[2]) < low + 1


@pytest.mark.parametrize("trained", [np.float32, np.float64])
@pytest.mark.parametrize("asked", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["cart", "c45", "forest"])
def test_rows_about_a_threshold_follow_the_printed_rule(kind, trained, asked):
    model = clone(CLASSIFIERS[kind]).fit(column([0.1, 0.7] * 4, trained), list("ab") * 4)
    cut = float(model.rules()[0].conditions[0].split()[2])
    rows = [np.nextafter(asked(cut), asked(0)), asked(cut), np.nextafter(asked(cut), asked(1))]
    expected = ["a" if float(row) <= cut else "b" for row in rows]
    assert list(model.predict(column(rows * 100, asked))) == expected * 100
    assert [model.predict(column([row], asked))[0] for row in rows] == expected


@pytest.mark.parametrize(
    "y", [[1e9, 1e9, 1e9 + 1, 1e9 + 1], [0, 0, 1e-9, 1e-9], [0.5, 0.25, 1e12, 0.125]]
)
def test_targets_of_any_scale_are_fitted(regressor, y):
    X = column([1.5, 2.5, 3.5, 4.5])
    assert list(regressor.fit(X, y).predict(X)) == y


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (weald.DecisionTreeRegressor(), [2.5] * 3),
        (weald.RandomForestRegressor(2), [2.5]),
        (weald.C45Classifier(), list("aaa")),
        (weald.ID3Classifier(), ["a"]),
        (weald.RandomForestClassifier(2), list("aaa")),
        (weald.DecisionTreeClassifier(min_samples_split=9), list("aab")),
    ],
)
def test_one_leaf_can_be_drawn_and_explained(model, y, tmp_path):
    X = column([1, 5, 3][: len(y)])
    assert list(model.fit(X, y).predict(X)) == y[:1] * len(y)
    assert len(model.rules()) == 1
    assert not model.shap_values(X).any()
    assert not model.feature_importances_.any()
    for name in "tree.svg", "tree.dot", "tree.html":
        model.plot(tmp_path / name)
        assert str(y[0]) in (tmp_path / name).read_text()
    model.report(tmp_path / "report.html", X, y)
    assert ">nan" not in (tmp_path / "report.html").read_text()


def test_a_class_that_follows_missingness():
    X, y = column([0, 0, 0, np.nan, np.nan]), list("aaabb")
    tree = weald.DecisionTreeClassifier().fit(X, y)
    assert list(tree.predict(X)) == y
    assert {rule.conditions for rule in tree.rules()} == {
        ("x0 is missing",),
        ("x0 is not missing",),
    }


def test_a_forest_on_one_weighted_row():
    X = column([1, 5, 3, 9, 7])
    forest = weald.RandomForestClassifier(20).fit(X, list("baaaa"), [1, 0, 0, 0, 0])
    assert forest.predict_proba(X).tolist() == [[0, 1]] * 5


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("categories", [33, 65, 257, 1000])
def test_many_categories(classifier, categories, classes):
    codes = np.tile(np.arange(categories), 8)
    X, y = pd.DataFrame({"x": [f"c{code}" for code in codes]}), codes**2 // 7 % classes
    assert classifier.fit(X, y).score(X, y) == 1


@pytest.mark.filterwarnings("ignore:column 'colour'")
def test_a_prediction_depends_on_its_row_alone(classifier):
    # No large row is blue, so the nodes below a test of size lack that category.
    colours = ["red", "green", "blue", "red", "green", "green"] * 4
    X = pd.DataFrame({"colour": colours, "size": [1.5, 1.5, 1.5, 3.5, 3.5, 3.5] * 4})
    classifier.fit(X, list("abacdd") * 4)
    new = pd.DataFrame({"size": 3.5, "colour": ["mauve", "blue", None, "green", "red"]})
    together = classifier.predict_proba(new).tolist()
    assert together[0] == together[2]
    assert together == [classifier.predict_proba(new[n : n + 1])[0].tolist() for n in range(5)]
    new["colour"] = pd.Categorical(new["colour"], ["red", "mauve", "unused", "green", "blue"])
    assert together == classifier.predict_proba(new).tolist()


@pytest.mark.parametrize(
    "labels", [[4, -3, 0], ["7", "007"], [True, False], list("ONMLKJIHGFEDCBA")]
)
def test_probabilities_follow_the_classes(classifier, labels):
    X, y = pd.DataFrame({"x": [f"c{n}" for n in range(len(labels))] * 8}), labels * 8
    shares = classifier.fit(X, y).predict_proba(X)
    assert classifier.classes_[shares.argmax(axis=1)].tolist() == y


def test_a_share_that_rounds_to_zero_is_one():
    X, y = column([1, 5, 3, 9]), list("abab")
    forest = weald.RandomForestClassifier(5, max_features=0.001, bootstrap=False).fit(X, y)
    assert forest.score(X, y) == 1
    forest = weald.RandomForestClassifier(5, max_samples=0.001).fit(X, y)
    assert [len(rows) for rows in forest.estimators_samples_] == [1] * 5


@pytest.mark.parametrize("base", ["cart", "c45", "id3"])
def test_constant_columns_do_not_use_up_the_draws(base):
    X, y = np.hstack([np.ones((8, 9)), column([1.5, 7.5] * 4)]), list("ab") * 4
    forest = weald.RandomForestClassifier(20, base=base, max_features=1, bootstrap=False)
    assert [tree.score(X, y) for tree in forest.fit(X, y).estimators_] == [1] * 20


def test_a_tree_as_deep_as_its_table(tmp_path):
    X, y = column(range(20_000), float), np.arange(20_000) % 2
    weald.DecisionTreeClassifier().fit(X, y).save(tmp_path / "deep.weald")
    tree = weald.load(tmp_path / "deep.weald")
    assert tree.get_depth() == 19_999
    rows = [0, 1, 10_001, 19_998, 19_999]
    assert list(tree.predict(X[rows])) == list(y[rows])
    assert "20,000 leaves" in tree.to_text()
    assert len(tree.rules()) == 20_000
    exported = {}
    exec(tree.export("python"), exported)
    assert [exported["predict"](row) for row in X[rows]] == list(y[rows])
    for language in "json", "sql", "c":
        assert "19998.5" in tree.export(language)


def test_ctrl_c_stops_one_long_tree():
    # The whole of this tree would take many minutes.
    X, y = column(range(500_000), float), np.arange(500_000) % 2
    tree = weald.DecisionTreeClassifier().fit(X[:2], y[:2])
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            tree.fit(X, y)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert tree.get_n_leaves() == 2


def test_a_model_cut_short_or_with_a_bit_flipped_is_refused(tmp_path):
    path = tmp_path / "model.weald"
    weald.DecisionTreeClassifier().fit(column([1, 2]), list("ab")).save(path)
    whole = path.read_bytes()
    number = int.from_bytes(whole)
    flipped = [(number ^ 1 << bit).to_bytes(len(whole)) for bit in range(0, 8 * len(whole), 9)]
    for n, damaged in enumerate(flipped + [whole[:size] for size in range(0, len(whole), 7)]):
        path = tmp_path / f"{n}.model.weald"
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"model\.weald"):
            weald.load(path)
