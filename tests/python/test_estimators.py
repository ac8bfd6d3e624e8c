"""The meanings of parameters and attributes, held against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import tree as sklearn_tree
from sklearn.metrics import mean_absolute_error, r2_score

import weald

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 4)).astype(np.float32)
VALUES = np.exp(X[:, 0] / 2) + (X[:, 1] > 0) + RANDOM.random(300)
CLASSES = np.digitize(VALUES, [1.8, 2.6])
WEIGHTS = RANDOM.random(300) + 0.5


def file_of(model, tmp_path):
    model.save(tmp_path / "model")
    return (tmp_path / "model").read_bytes()


@pytest.mark.parametrize(
    ("kind", "y", "parameters"),
    [
        ("Classifier", CLASSES, {}),
        ("Classifier", CLASSES, {"criterion": "log_loss", "min_samples_split": 0.3}),
        ("Classifier", CLASSES, {"class_weight": "balanced"}),
        ("Classifier", CLASSES, {"class_weight": {0: 3.0}, "min_weight_fraction_leaf": 0.1}),
        ("Classifier", np.c_[CLASSES, X[:, 2] > 0], {}),
        ("Classifier", CLASSES > 0, {"monotonic_cst": [1, 0, -1, 1], "max_depth": 2}),
        ("Regressor", VALUES, {"min_samples_leaf": 0.11}),
        ("Regressor", VALUES, {"criterion": "poisson"}),
        ("Regressor", VALUES, {"criterion": "absolute_error"}),
        ("Regressor", VALUES, {"ccp_alpha": 0.02}),
        ("Regressor", VALUES, {"min_impurity_decrease": 0.01}),
        ("Regressor", VALUES, {"monotonic_cst": [1, 0, -1, 1]}),
        ("Regressor", np.c_[VALUES, X[:, 2]], {}),
    ],
)
def test_grows_the_tree_that_scikit_learn_does(kind, y, parameters):
    parameters = {"max_depth": 3, "min_samples_leaf": 20} | parameters
    ours, theirs = (
        getattr(module, f"DecisionTree{kind}")(**parameters).fit(X, y, WEIGHTS)
        for module in (weald, sklearn_tree)
    )
    for name in "children_left", "children_right", "feature", "n_node_samples", "n_classes":
        assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name), name)
    for name in "impurity", "weighted_n_node_samples", "value":
        assert_allclose(getattr(ours.tree_, name), getattr(theirs.tree_, name), 1e-6, 1e-9, name)
    assert_allclose(ours.tree_.threshold, theirs.tree_.threshold, atol=1e-3)
    assert_array_equal(ours.apply(X), theirs.apply(X))
    assert_array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert_allclose(ours.predict(X), theirs.predict(X), 1e-6)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, 1e-6, 1e-9)
    assert_allclose(
        ours.tree_.compute_feature_importances(normalize=False),
        theirs.tree_.compute_feature_importances(normalize=False),
        atol=1e-6,
    )
    assert (ours.get_depth(), ours.get_n_leaves(), ours.max_features_) == (
        theirs.get_depth(),
        theirs.get_n_leaves(),
        theirs.max_features_,
    )


def test_pruning_path_and_best_first_growth_are_scikit_learns():
    ours, theirs = (m.DecisionTreeRegressor(max_leaf_nodes=9) for m in (weald, sklearn_tree))
    assert_allclose(ours.fit(X, VALUES).predict(X), theirs.fit(X, VALUES).predict(X), 1e-6)
    path, expected = (
        tree.set_params(ccp_alpha=1.0).cost_complexity_pruning_path(X, VALUES)
        for tree in (ours, theirs)
    )
    assert_allclose(path.ccp_alphas, expected.ccp_alphas, 1e-6)
    assert_allclose(path.impurities, expected.impurities, 1e-6)


def test_tree_arrays_are_read_only_and_only_of_binary_trees(example):
    with pytest.raises(ValueError, match="read-only"):
        weald.DecisionTreeRegressor().fit(X, VALUES).tree_.threshold[0] = 1
    weather, play = example("weather_nominal")
    tree = weald.ID3Classifier().fit(weather, play)
    assert not hasattr(tree, "tree_")
    assert (tree.get_n_leaves(), tree.get_depth()) == (5, 2)
    assert_array_equal(tree.decision_path(weather).toarray().sum(axis=0)[:3], [14, 4, 5])


@pytest.mark.parametrize(
    "forest",
    [
        weald.RandomForestClassifier(4),
        weald.RandomForestClassifier(4, base="c45"),
        weald.ExtraTreesClassifier(4, max_features=None),
        weald.BaggedTreesClassifier(4, base="id3", max_depth=3),
    ],
    ids=repr,
)
def test_an_ensemble_is_the_mean_of_its_trees(forest):
    labels = np.array(["c", "b", "a"])[CLASSES]
    forest.set_params(random_state=0).fit(X, labels)
    shares = [tree.predict_proba(X) for tree in forest]
    assert_allclose(forest.predict_proba(X), np.mean(shares, axis=0), atol=1e-6)
    assert_array_equal(forest.apply(X).T, [tree.apply(X) for tree in forest])
    paths, starts = forest.decision_path(X)
    assert (paths[:, starts[2] : starts[3]] != forest[2].decision_path(X)).nnz == 0
    assert set(forest[0].predict(X)) == set(labels)
    forest.estimators_ = forest.estimators_[1:2]
    assert_allclose(forest.predict_proba(X), shares[1], atol=1e-6)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_out_of_bag_predictions_come_from_the_trees_that_did_not_draw_the_row(weights):
    forest = weald.RandomForestRegressor(4, oob_score=True, random_state=0)
    with pytest.warns(UserWarning, match="left out of oob_score_"):
        forest.fit(X, VALUES, weights)
    drawn = [np.isin(np.arange(300), rows) for rows in forest.estimators_samples_]
    expected = np.ma.array([tree.predict(X) for tree in forest], mask=drawn).mean(axis=0)
    assert_allclose(forest.oob_prediction_, expected.filled(np.nan), 1e-6)
    scored = VALUES[~expected.mask], expected.compressed()
    assert forest.oob_score_ == pytest.approx(r2_score(*scored))
    with pytest.warns(UserWarning, match="left out"):
        forest.set_params(oob_score=mean_absolute_error).fit(X, VALUES, weights)
    assert forest.oob_score_ == pytest.approx(mean_absolute_error(*scored))
    assert not hasattr(forest.set_params(oob_score=False).fit(X, VALUES), "oob_score_")


def test_warm_start_gives_the_bytes_of_one_fit(example, tmp_path):
    table, y = example("labor")
    warm = weald.RandomForestClassifier(3, warm_start=True, random_state=1).fit(table, y)
    warm.save(tmp_path / "part")
    whole = weald.RandomForestClassifier(30, oob_score=True, random_state=1).fit(table, y)
    for forest in warm, weald.load(tmp_path / "part"):
        forest.set_params(n_estimators=30, oob_score=True, warm_start=True).fit(table, y)
        assert file_of(forest, tmp_path) == file_of(whole, tmp_path)
        assert forest.oob_score_ == whole.oob_score_


def test_warm_start_on_other_rows_keeps_the_classes():
    forest = weald.ExtraTreesClassifier(2, warm_start=True).fit(X, CLASSES)
    forest.set_params(n_estimators=4).fit(X[CLASSES == 2], CLASSES[CLASSES == 2])
    assert_array_equal(forest[3].predict_proba(X[:1]), [[0, 0, 1]])
    with pytest.raises(ValueError, match="new class 3"):
        forest.set_params(n_estimators=5).fit(X, CLASSES + 1)
    assert len(forest) == 4


def test_merge():
    halves = [weald.RandomForestRegressor(2).fit(X[k::2], VALUES[k::2]) for k in (0, 1)]
    whole = weald.merge(halves)
    assert whole.n_estimators == 4
    assert_allclose(whole.predict(X), np.mean([half.predict(X) for half in halves], 0), 1e-6)
    with pytest.raises(ValueError, match="4 features and another has 2"):
        weald.merge([whole, weald.RandomForestRegressor(1).fit(X[:, :2], VALUES)])


@pytest.mark.parametrize(
    "estimator",
    [
        weald.RandomForestClassifier(3, max_features=2, max_samples=0.5, class_weight="balanced"),
        weald.ExtraTreesRegressor(2, criterion="absolute_error", max_leaf_nodes=4, bootstrap=True),
        weald.BaggedTreesClassifier(2, base="c45", class_weight={0: 1.0, 1: 2.0, 2: 0.5}),
        weald.DecisionTreeRegressor(prune="cv", prune_folds=3, keep_targets=True),
        weald.DecisionTreeClassifier(min_samples_split=0.2, categorical_features=[0]),
        weald.C45Classifier(confidence=0.1),
        weald.ID3Classifier(min_gain=0.1, prune="reduced-error", holdout=0.2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_loaded_model_has_the_parameters_that_trained_it(estimator, tmp_path):
    table = X.round()
    estimator.set_params(random_state=4).fit(table, CLASSES).save(tmp_path / "m")
    loaded = weald.load(tmp_path / "m")
    assert type(loaded) is type(estimator)
    assert loaded.get_params() == estimator.get_params()
    assert_array_equal(loaded.predict(table), estimator.predict(table), strict=True)


def test_the_seed_decides_the_model_and_the_threads_do_not(tmp_path):
    def file(**parameters):
        return file_of(weald.RandomForestRegressor(4, **parameters).fit(X, VALUES), tmp_path)

    assert file(random_state=1) == file(random_state=np.int64(1), n_jobs=3) != file(random_state=2)
    assert file() != file(n_jobs=-2)
    for source in np.random.RandomState, np.random.default_rng:
        assert file(random_state=source(0)) == file(random_state=source(0))


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 2.5),
        ("criterion", "poisson"),
        ("base", "c5"),
        ("max_depth", -1),
        ("max_depth", "deep"),
        ("max_features", "auto"),
        ("max_features", 1.5),
        ("max_leaf_nodes", 1),
        ("max_samples", -1),
        ("min_samples_leaf", 0),
        ("min_samples_split", 1),
        ("min_weight_fraction_leaf", 0.6),
        ("ccp_alpha", -1.0),
        ("monotonic_cst", [2, 0, 0, 0]),
        ("monotonic_cst", [1]),
        ("class_weight", "even"),
        ("class_weight", {"0": 2}),
        ("class_weight", {0: -1}),
        ("bootstrap", "yes"),
        ("prune", "hard"),
        ("n_jobs", 0),
        ("random_state", -1),
    ],
)
def test_a_bad_parameter_is_named(parameter, value):
    with pytest.raises(ValueError, match=parameter):
        weald.RandomForestClassifier(**{parameter: value}).fit(X, CLASSES > 0)


@pytest.mark.parametrize("weights", [[0, 0], [1, -1], [1, np.nan], [1]])
def test_bad_weights(weights):
    with pytest.raises(ValueError, match="weight"):
        weald.RandomForestClassifier().fit(np.eye(2), [0, 1], weights)


def test_a_weight_of_zero_deletes_a_row():
    forest = weald.RandomForestRegressor(20).fit(np.eye(5), np.arange(5) + 7, [1, 0, 0, 0, 0])
    assert_array_equal(forest.predict(np.eye(5)), [7] * 5)


@pytest.mark.parametrize(
    "pair", [(1, np.nextafter(1, 2)), (0, 1e-9), (1.6e308, 1.7e308), (1, np.inf), (0, np.nan)]
)
def test_close_huge_and_missing_values_are_told_apart(pair):
    cells = np.array(pair).reshape(2, 1)
    assert weald.DecisionTreeClassifier().fit(cells, [0, 1]).predict(cells).tolist() == [0, 1]


def test_files_that_cannot_be_loaded(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        weald.load(tmp_path / "absent")
    (tmp_path / "cut").write_bytes(file_of(weald.ID3Classifier().fit(X, CLASSES), tmp_path)[:-1])
    with pytest.raises(ValueError, match="cut"):
        weald.load(tmp_path / "cut")


def test_the_manuals_examples(run_examples):
    assert run_examples("python.md")["forest"].oob_score_ > 0.7
