"""Text, rules and picture files, through the command and Python."""

import json
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest

import weald


def texts_of(svg):
    return [text.text for text in ET.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(scope="module")
def lenses(run, data, tmp_path_factory):
    path = tmp_path_factory.mktemp("lenses") / "lenses.weald"
    run("train", data / "lenses.csv", "--algorithm", "id3", "-o", path)
    return path


@pytest.fixture(scope="module")
def forest(run, data, tmp_path_factory):
    path = tmp_path_factory.mktemp("forest") / "forest.weald"
    run("train", data / "cpu.csv", "--trees", 3, "-o", path)
    return path


def test_show_prints_a_single_tree(run, lenses):
    text = run("show", lenses).stdout
    assert "tear-prod-rate = reduced → none (12 rows, 100%)" in text
    assert "9 leaves, 15 nodes, depth 4" in text
    assert weald.load(lenses).to_text() in text
    summary = json.loads(run("show", lenses, "--json").stdout)
    expected = {"algorithm": "id3", "task": "classification", "trees": 1, "leaves": 9, "nodes": 15}
    assert summary.items() >= {**expected, "depth": 4}.items()


def test_show_sums_up_a_forest_and_prints_a_tree_when_asked(run, forest):
    assert "→" not in run("show", forest).stdout
    assert "Tree 2 of 3" in run("show", forest, "--tree", 2).stdout
    assert "tree 0 of 3" in run("show", forest, "--rules").stderr
    assert "from 0 to 2" in run("show", forest, "--tree", 3, status=2).stderr
    each = [json.loads(run("show", forest, "--json", "--tree", tree).stdout) for tree in range(3)]
    total = json.loads(run("show", forest, "--json").stdout)
    assert total["leaves"] == sum(tree["leaves"] for tree in each)


def test_rules_are_the_same_everywhere(run, lenses):
    rules = weald.load(lenses).rules()
    assert run("show", lenses, "--rules").stdout == f"{rules}\n"
    listed = json.loads(run("show", lenses, "--rules", "--json").stdout)["rules"]
    assert [rule["conditions"] for rule in listed] == [list(rule.conditions) for rule in rules]
    assert len(rules) == 9
    assert pd.DataFrame(rules)["support"].sum() == pytest.approx(1)


def test_each_row_matches_one_printed_rule_which_predicts_it(example):
    X, y = example("diabetes")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    model = weald.DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(X, y)

    def holds(condition):
        if condition.endswith(" or missing"):
            known = condition.removesuffix(" or missing")
            return holds(known) | X[next(word for word in known.split() if word in X)].isna()
        return X.eval(
            condition.replace(" is missing", ".isna()").replace(" is not missing", ".notna()")
        )

    matches = np.array(
        [np.all([holds(c) for c in rule.conditions], axis=0) for rule in model.rules()]
    )
    assert (matches.sum(axis=0) == 1).all()
    assert matches.sum(axis=1).tolist() == [rule.rows for rule in model.rules()]
    values = np.array([rule.values for rule in model.rules()])
    np.testing.assert_array_equal(values[matches.argmax(axis=0)], model.predict_proba(X))


def test_an_ordinary_threshold_is_short(example):
    model = weald.DecisionTreeClassifier(max_depth=1).fit(*example("iris"))
    assert model.rules()[0].conditions[0] in ("petallength <= 2.45", "petalwidth <= 0.8")


def test_a_picture_rounds_a_long_threshold_and_says_so(run, tmp_path):
    model = tmp_path / "model.weald"
    run("train", "-", "--no-bootstrap", "-o", model, input="x,y\n7.93,a\n7.95,b\n")
    assert "x <= 7.9399999999999995" in run("show", model, "--rules").stdout
    assert "≤ about 7.94" in texts_of(run("plot", model).stdout)


def test_values_that_differ_print_differently():
    model = weald.DecisionTreeRegressor().fit([[0], [1]], [1e9 + 0.25, 1e9 + 0.5])
    assert "1000000000.25" in model.to_text()
    assert "1000000000.5" in texts_of(model.plot().svg)


@pytest.mark.parametrize(
    ("extension", "start"),
    [
        ("svg", b"<svg"),
        ("PNG", b"\x89PNG"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("html", b"<!DOC"),
    ],
)
def test_plot_writes_each_format(run, lenses, tmp_path, extension, start):
    path = tmp_path / f"tree.{extension}"
    run("plot", lenses, "-o", path)
    assert path.read_bytes().startswith(start)
    weald.DecisionTreeRegressor().fit([[1.0]], [2.0]).plot(path)
    assert path.read_bytes().startswith(start)


def test_a_notebook_gets_the_commands_picture(run, lenses):
    svg = weald.load(lenses).plot(max_depth=2)._repr_svg_()
    assert svg == run("plot", lenses, "--max-depth", 2).stdout
    assert {"tear-prod-rate", "reduced", "24 rows", "4 leaves folded"} <= set(texts_of(svg))


def test_the_documented_picture_is_current(run, lenses, root):
    assert run("plot", lenses).stdout == (root / "docs/images/lenses.svg").read_text("utf-8")


def test_graphviz_shows_names_as_they_are(tmp_path):
    names = ["a &amp; b", "<i>", 'say "x"', "\\N \\", "青绿", "{a|b}"]
    weald.ID3Classifier().fit(pd.DataFrame({'"]; \\G': names}), names).plot(tmp_path / "tree.dot")
    drawn = subprocess.check_output(["dot", "-Tsvg", tmp_path / "tree.dot"])
    assert {*names, '"]; \\G'} <= set(texts_of(drawn))


def test_plot_refuses_what_it_cannot_do(run, lenses, tmp_path):
    assert ".svg, .png" in run("plot", lenses, "-o", tmp_path / "tree.jpg", status=2).stderr
    no_programs = {"PATH": str(tmp_path)}
    failed = run("plot", lenses, "-o", tmp_path / "tree.png", status=1, env=no_programs)
    assert "librsvg2-bin" in failed.stderr
    assert not list(tmp_path.iterdir())
    run("plot", lenses, "-o", tmp_path / "tree.svg", env=no_programs)
    with pytest.raises(ValueError, match="max_depth must be 0 or more"):
        weald.load(lenses).plot(max_depth=-1)
