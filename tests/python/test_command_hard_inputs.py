"""Small tables that tree libraries often get wrong, from a file to a model file to predictions."""

import csv
import io
import json
import math

import pytest

WHOLE_TREE = ("--algorithm", "cart", "--prune", "none")


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


class Bench:
    def __init__(self, run, folder):
        self.run, self.model = run, folder / "model.weald"

    def attempt(self, columns, *options, status=0):
        arguments = ("train", "-", "-o", self.model, "--json", *options)
        return self.run(*arguments, input=as_csv(columns), status=status)

    def train(self, columns, *options):
        return json.loads(self.attempt(columns, *options).stdout)

    def rows(self, columns, *options):
        text = self.run("predict", self.model, "-", *options, input=as_csv(columns)).stdout
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def predict(self, columns):
        return [row["prediction"] for row in self.rows(columns)]

    def fit_exactly(self, columns, *options):
        summary = self.train(columns, "--no-score", *options)
        assert self.predict(columns) == columns["y"]
        return summary


@pytest.fixture
def bench(run, tmp_path):
    return Bench(run, tmp_path)


def after(number):
    return math.nextafter(number, math.inf)


@pytest.mark.parametrize("algorithm", ["cart", "extra-trees"])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        (1.0, after(1.0)),
        (after(1.0), after(after(1.0))),
        (0, 1e-9),
        (1.6e308, 1.7e308),
        (1, math.inf),
        (1_700_000_000, 1_700_000_001),
        (2**53 - 2, 2**53 - 1),
    ],
)
def test_neighbouring_values_are_parted(bench, algorithm, low, high):
    table = {"x": [low, low, high, high], "y": list("aabb")}
    summary = bench.fit_exactly(table, "--algorithm", algorithm)
    assert summary["leaves"] == 2 * summary["trees"]


def test_the_printed_cut_is_the_one_that_predict_uses(bench, run):
    bench.fit_exactly({"x": [0.1, 0.1, 0.7, 0.7], "y": list("aabb")}, *WHOLE_TREE)
    rules = json.loads(run("show", bench.model, "--rules", "--json").stdout)["rules"]
    cut = float(rules[0]["conditions"][0].split()[2])
    assert bench.predict({"x": [math.nextafter(cut, 0), cut, after(cut)]}) == list("aab")


@pytest.mark.parametrize(
    "targets", [[1e9, 1e9, 1e9 + 1, 1e9 + 1], [0, 0, 1e-9, 1e-9], [0.5, 0.25, 1e12, 0.125]]
)
def test_targets_of_any_scale_are_fitted(bench, targets):
    table = {"x": [1.5, 2.5, 3.5, 4.5], "y": targets}
    bench.train(table, *WHOLE_TREE, "--task", "regression")
    assert list(map(float, bench.predict(table))) == targets


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({"x": [1, 5, 3], "y": [2.5] * 3}, ()),
        ({"x": [1, 5, 3], "y": list("aaa")}, ()),
        ({"x": [1], "y": ["a"]}, ()),
        ({"x": [1, 5, 3], "y": list("aab")}, ("--min-split", 9)),
    ],
)
@pytest.mark.parametrize("algorithm", ["cart", "forest"])
def test_nothing_to_split_gives_one_leaf(bench, table, options, algorithm):
    summary = bench.train(table, "--algorithm", algorithm, *options)
    assert summary["leaves"] == summary["trees"]
    assert set(bench.predict(table)) == {str(table["y"][0])}


def test_a_class_that_follows_missingness(bench):
    table = {"x": [0, 0, 0, "NaN", "NaN"], "y": list("aaabb")}
    assert bench.fit_exactly(table, *WHOLE_TREE)["leaves"] == 2


def test_weights(bench, run):
    table = {"x": [1, 5, 3, 9, 7], "w": [1, 0, 0, 0, 0], "y": list("baaaa")}
    bench.train(table, "--weight", "w")
    assert bench.predict(table) == ["b"] * 5
    for weights in ([0] * 5, [1, 1, -1, 1, 1], [1, 1, "NaN", 1, 1]):
        assert "weight" in bench.attempt(table | {"w": weights}, "--weight", "w", status=1).stderr


def test_evaluate_knows_a_weighted_training_table(bench, run, tmp_path):
    table = {"x": [n % 7 for n in range(40)], "w": [1, 2] * 20, "y": list("aabab") * 8}
    bench.train(table, "--weight", "w")
    (tmp_path / "table.csv").write_text(as_csv(table))
    assert "out-of-bag" in run("evaluate", bench.model, tmp_path / "table.csv").stdout.lower()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("categories", [33, 65, 257, 1000])
def test_many_categories(bench, categories, classes):
    codes = [*range(categories)] * 2
    table = {"x": [f"c{n}" for n in codes], "y": ["abc"[n * n // 7 % classes] for n in codes]}
    bench.fit_exactly(table, *WHOLE_TREE)


@pytest.mark.parametrize("algorithm", ["forest", "cart", "c45", "id3"])
def test_a_prediction_depends_on_its_row_alone(bench, algorithm):
    colours = ["red", "green", "blue", "red"] * 3
    table = {"colour": colours, "size": [1.5, 2.5, 3.5] * 4, "y": list("abca") * 3}
    bench.train(table, "--algorithm", algorithm)
    new = ["mauve", "blue", "", "green"]

    def shares(colours):
        columns = {"note": ["n"] * len(colours), "size": [2.5] * len(colours), "colour": colours}
        return [list(row.values())[3:] for row in bench.rows(columns, "--probabilities")]

    together = shares(new)
    assert together == [shares([colour])[0] for colour in new] == shares(new[::-1])[::-1]
    assert together[0] == together[2]


def test_unseen_categories_and_missing_columns_are_named(bench, run):
    bench.train({"colour": ["red", "green"] * 3, "size": [1, 2, 4] * 2, "y": list("ab") * 3})
    note = run("predict", bench.model, "-", input="colour,size\ngrene,1\n").stderr
    assert all(word in note for word in ("'colour'", "'grene'", "'green'"))
    result = run("predict", bench.model, "-", input="colour\nred\n", status=1)
    assert ("'size'" in result.stderr, result.stdout) == (True, "")
    assert (
        run("predict", bench.model, "-", input="size,colour\n").stdout == "size,colour,prediction\n"
    )


@pytest.mark.parametrize(
    "labels", [["-3", "0", "4"], ["007", "7"], ["true", "false"], list("ABCDEFGHIJKLMNO")]
)
def test_labels_come_back_as_they_went_in(bench, labels):
    table = {"x": [n + 0.5 for n in range(len(labels))] * 3, "y": labels * 3}
    bench.fit_exactly(table, *WHOLE_TREE)
    for row in bench.rows(table, "--probabilities"):
        assert row["probability_" + row["y"]] == "1"


def test_bad_targets(bench):
    table = {"x": [1, 5, 3, 9], "y": [0.51, 1.52, 2.53, 3.54]}
    assert "'y'" in bench.attempt(table, "--algorithm", "c45", status=1).stderr
    result = bench.attempt(table | {"y": [0.5, "", "NaN", 3.5]})
    assert ("2 rows" in result.stderr, json.loads(result.stdout)["rows"]) == (True, 2)


def test_a_share_that_rounds_to_zero_is_one(bench):
    table = {"x": [1, 5, 3, 9], "y": list("abab")}
    assert bench.train(table, "--max-features", 0.001, "--no-bootstrap")["depth"] == 1
    assert bench.train(table, "--max-samples", 0.001)["leaves"] == 100


def test_constant_columns_do_not_use_up_the_draws(bench):
    table = {f"c{n}": [1] * 8 for n in range(9)} | {"x": [1.5, 7.5] * 4, "y": list("ab") * 4}
    assert bench.fit_exactly(table, "--max-features", 1, "--no-bootstrap")["leaves"] == 200


def test_rows_that_are_never_out_of_bag_are_not_scored(bench):
    table = {"x": [1.5, 7.5] * 30, "y": list("ab") * 30}
    assert bench.train(table, "--trees", 1)["accuracy"] == 1


def test_awkward_text_stays_text(bench):
    texts = ["a&b<c>", "\"q'", "back\\slash", "x,y", "*/ 5%", "two\nlines", "青绿", "</script>"]
    table = {'=name, "x"': [*texts, "=1+1"] * 2, "y": [*texts[::-1], "@SUM(A1)"] * 2}
    bench.train(table, *WHOLE_TREE)
    raw = bench.rows(table, "--raw")
    assert [list(row.values()) for row in raw] == [
        [x, y, y] for x, y in zip(*table.values(), strict=True)
    ]
    assert bench.rows(table)[8] == {
        '\'=name, "x"': "'=1+1",
        "y": "'@SUM(A1)",
        "prediction": "'@SUM(A1)",
    }


def test_a_tree_as_deep_as_its_table(bench, run):
    table = {"x": [n + 0.5 for n in range(20_000)], "y": list("ab") * 10_000}
    assert bench.fit_exactly(table, *WHOLE_TREE)["depth"] == 19_999
    assert json.loads(run("show", bench.model, "--json").stdout)["leaves"] == 20_000
