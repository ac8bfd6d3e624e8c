"""Importances, SHAP values, partial dependence, quantiles and nearest rows."""

import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import weald


@pytest.fixture(scope="module")
def credit(example, tmp_path_factory):
    X, y = example("credit_g")
    model = weald.RandomForestClassifier(30, random_state=0).fit(X, y)
    path = tmp_path_factory.mktemp("credit") / "credit.weald"
    model.save(path)
    return model, X, y, path


def test_noise_with_many_values_is_unimportant(example):
    X, y = example("credit_g")
    random = np.random.default_rng(0)
    X = X.assign(noise=random.random(len(y)), tag=random.integers(0, 200, len(y)).astype(str))
    model = weald.RandomForestClassifier(random_state=0).fit(X, y)
    result = weald.permutation_importance(model, X, y)
    falls = dict(zip(result.feature_names, result.importances_mean, strict=True))
    assert max(falls, key=falls.get) == "checking_status"
    assert abs(falls["noise"]) < 0.01
    assert abs(falls["tag"]) < 0.01
    assert model.feature_importances_[-2] > 0.04


def test_importance_is_the_fall_in_accuracy():
    """The label is the first column, so shuffling it leaves half of the answers right."""
    X = np.random.default_rng(0).integers(0, 2, (4000, 2))
    model = weald.DecisionTreeClassifier().fit(X[:50], X[:50, 0])
    result = weald.permutation_importance(model, X, X[:, 0], n_repeats=3)
    assert result.basis == "given"
    assert result.importances.shape == (2, 3)
    assert result.importances_mean == pytest.approx([0.5, 0], abs=0.02)
    assert 0 < result.importances_std[0] < 0.02


def test_the_importance_command_says_which_it_is(run, data, credit):
    model, X, y, path = credit
    result = json.loads(run("importance", path, data / "credit_g.csv", "--json").stdout)
    assert (result["method"], result["basis"]) == ("permutation", "out-of-bag")
    falls = weald.permutation_importance(model, X, y).importances_mean
    assert [column["importance"] for column in result["columns"]] == pytest.approx(
        sorted(falls)[::-1]
    )
    assert run("importance", path).stdout.startswith("Impurity importance")
    assert "DATA" in run("importance", path, "--repeats", 3, status=2).stderr


@pytest.mark.parametrize(
    "model",
    [
        weald.ID3Classifier(),
        weald.C45Classifier(),
        weald.ExtraTreesClassifier(3),
        weald.RandomForestClassifier(3, base="c45"),
        weald.RandomForestClassifier(3, class_weight="balanced"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("name", ["labor", "soybean"])
def test_shap_values_add_up_to_the_probabilities(example, model, name):
    X, y = example(name)
    model.set_params(random_state=0).fit(X, y)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    values = model.shap_values(X)
    assert values.shape == (*X.shape, len(model.classes_))
    assert np.abs(values.sum(axis=1) + model.expected_value_ - model.predict_proba(X)).max() < 1e-6


def test_shap_values_add_up_in_a_forest_over_100_deep():
    random = np.random.default_rng(0)
    X, y = np.eye(400), random.integers(0, 2, 400)
    model = weald.RandomForestRegressor(2, random_state=0).fit(X, y)
    assert min(tree.get_depth() for tree in model.estimators_) > 100
    rows = np.vstack([X[:20], random.random((20, 400)) < 0.01])
    sums = model.shap_values(rows).sum(axis=1) + model.expected_value_
    assert np.abs(sums - model.predict(rows)).max() < 1e-9


def test_shap_values_of_several_outputs():
    X = np.random.default_rng(0).random((60, 3))
    regressor = weald.DecisionTreeRegressor().fit(X, X[:, :2])
    assert np.allclose(regressor.shap_values(X).sum(axis=1) + regressor.expected_value_, X[:, :2])
    classifier = weald.DecisionTreeClassifier().fit(X, (X[:, :2] * [2, 3]).astype(int))
    parts = classifier.shap_values(X), classifier.expected_value_, classifier.predict_proba(X)
    for values, expected, shares in zip(*parts, strict=True):
        assert np.allclose(values.sum(axis=1) + expected, shares)


def test_the_explain_command_agrees_with_python(run, data, credit):
    model, X, _, path = credit
    explain = ["explain", path, data / "credit_g.csv", "--row", "2,7", "--class", "bad"]
    values = model.shap_values(X.iloc[[1, 6]])[:, :, 0]
    table = pd.read_csv(io.StringIO(run(*explain, "-o", "-").stdout))
    assert np.allclose(table.filter(like="shap_"), values)
    assert list(table["row"]) == [2, 7]
    row = json.loads(run(*explain, "--json").stdout)["rows"][0]
    assert row["expected"] + sum(column["shap"] for column in row["columns"]) == pytest.approx(
        row["value"]
    )
    assert f"{row['columns'][0]['shap']:+.3f}" in run(*explain).stdout
    assert "1000" in run(*explain[:3], "--row", 1001, status=2).stderr
    assert "'good'" in run(*explain[:3], "--class", "fair", status=2).stderr


def test_explain_prints_the_path_through_one_tree(run, data, tmp_path):
    weather, model = data / "weather_nominal.csv", tmp_path / "weather.weald"
    run("train", weather, "--algorithm", "id3", "-o", model)
    text = run("explain", model, weather, "--row", 1).stdout
    assert text.startswith("Row 1: play = no\nPath:\n  outlook = sunny\n  humidity = high\n")


@pytest.mark.parametrize("column", ["duration", "purpose"])
def test_partial_dependence_is_the_mean_prediction(run, data, credit, column):
    model, X, _, path = credit
    result = model.partial_dependence(X, column, points=5)
    means = [model.predict_proba(X.assign(**{column: x})).mean(axis=0) for x in result.grid]
    assert len(means) == 5
    assert np.allclose(result.average, means)
    command = ["dependence", path, data / "credit_g.csv", "--column", column, "--points", 5]
    points = json.loads(run(*command, "--json").stdout)["points"]
    assert [point["value"] for point in points] == list(result.grid)
    assert np.allclose([point["mean"] for point in points], means)
    with pytest.raises(ValueError, match=f"nearest name is '{column}'"):
        model.partial_dependence(X, column[:-1])


def uneven_noise(rows, columns, seed):
    random = np.random.default_rng(seed)
    X = random.random((rows, columns))
    return X, 5 * X[:, 0] + X[:, -1] ** 2 + (0.3 + 2 * X[:, 0]) * random.normal(size=rows)


@pytest.mark.parametrize(("columns", "leaf"), [(1, 1), (2, 1), (5, 1), (5, 5), (5, 20)])
def test_a_90_percent_interval_covers_about_90_percent(columns, leaf):
    model = weald.RandomForestRegressor(min_samples_leaf=leaf, keep_targets=True, random_state=0)
    model.fit(*uneven_noise(2000, columns, 0))
    X, y = uneven_noise(3000, columns, 1)
    low, high = model.predict_interval(X, 0.9).T
    assert 0.85 <= np.mean((low <= y) & (y <= high)) <= 0.94
    assert (high - low)[X[:, 0] > 0.8].mean() > 2 * (high - low)[X[:, 0] < 0.2].mean()


def test_quantiles_follow_meinshausens_weights(tmp_path):
    X, y = uneven_noise(200, 3, 0)
    model = weald.RandomForestRegressor(7, min_samples_leaf=3, keep_targets=True, random_state=0)
    model.fit(X, y).save(tmp_path / "model.weald")
    new, shares = uneven_noise(20, 3, 1)[0], [0, 0.123, 0.511, 0.907, 1]
    draws = np.array([np.bincount(rows, minlength=len(y)) for rows in model.estimators_samples_]).T
    expected = []
    for leaves in model.apply(new):
        mates = draws * (model.apply(X) == leaves)
        weights = (mates / mates.sum(axis=0)).mean(axis=1)
        met = weights > 0
        expected.append(np.quantile(y[met], shares, weights=weights[met], method="inverted_cdf"))
    for fitted in model, weald.load(tmp_path / "model.weald"):
        assert np.array_equal(fitted.predict_quantiles(new, shares, min_rows=1), expected)
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.predict_quantiles(new, [90])
    with pytest.raises(ValueError, match="keep_targets=True"):
        model.set_params(keep_targets=False).fit(X, y).predict_quantiles(new, [0.5])


def test_nearest_rows_share_the_most_leaves(run, data, credit):
    model, X, _, path = credit
    shared = (model.apply(X[:9])[:, None] == model.apply(X)).mean(axis=2)
    rows, similarities = model.nearest_rows(X[:9], X, k=len(X))
    assert np.array_equal(rows, np.argsort(-shared, axis=1, kind="stable"))
    assert np.allclose(similarities, np.take_along_axis(shared, rows, axis=1))
    nearest = ["nearest", path, "-", data / "credit_g.csv", "-k", 3]
    new = X[8:9].to_csv(index=False)
    table = pd.read_csv(io.StringIO(run(*nearest, "-o", "-", input=new).stdout))
    assert list(table["similar_row"] - 1) == list(rows[8, :3])
    assert list(table["age"]) == list(X["age"][rows[8, :3]])
    assert "100%" in run(*nearest, input=new).stdout


def test_the_credit_tutorial_runs_and_prints_what_it_shows(run, root, data, tmp_path, monkeypatch):
    shutil.copy(data / "credit_g.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    page = (root / "docs" / "tutorial-credit.md").read_text()
    steps = re.findall(r"\$ weald (.*)\n([^`]*)```", page)
    assert len(steps) == 6
    for arguments, shown in steps:
        printed = run(*arguments.split()).stdout.splitlines()
        assert [line for line in shown.splitlines() if line not in [*printed, "..."]] == []
    (tmp_path / "credit.html").unlink()
    exec(re.findall(r"```python\n([^`]*)```", page)[0], {})
    assert (tmp_path / "credit.html").exists()


def test_shuffled_training_rows_are_not_taken_for_new_ones(run, data, credit, tmp_path):
    header, *rows = (data / "credit_g.csv").read_text().splitlines()
    shuffled = tmp_path / "shuffled.csv"
    shuffled.write_text("\n".join([header, *reversed(rows)]))
    assert "cross-validated" in run("evaluate", credit[3], shuffled).stdout.lower()
