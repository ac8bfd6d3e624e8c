import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import weald

ESTIMATORS = {
    "id3": weald.ID3Classifier(),
    "c45": weald.C45Classifier(prune="none"),
    "cart": weald.DecisionTreeClassifier(),
}


def test_the_published_figures_of_the_weather_table(example):
    found = weald.gains(*example("weather_nominal"))
    figures = found.to_pandas().round(3)
    assert round(found.entropy, 3) == 0.940
    assert figures["gain"].tolist() == [0.247, 0.029, 0.152, 0.048]
    assert figures["split_info"].tolist() == [1.577, 1.557, 1.0, 0.985]
    assert found.counts == {"no": 5, "yes": 9}
    assert found.choices["cart"]["branches"][0] == "outlook = overcast"
    assert repr(found).startswith("Node")


def test_a_numbers_best_cut_is_the_best_of_all(example):
    X, y = example("labor")
    found = weald.gains(X, y)
    for name in X.select_dtypes("number"):
        x, known = X[name].dropna(), y[X[name].notna()]

        def entropy_after(cut, x=x, known=known):
            sides = known.groupby(x <= cut)
            return sum(len(s) * entropy(s.value_counts(), base=2) for _, s in sides) / len(x)

        column, least = found.columns[name], min(map(entropy_after, x.unique()))
        assert column["conditional_entropy"] == pytest.approx(least)
        assert entropy_after(column["cut"]) == pytest.approx(least)
        assert column["gain"] == pytest.approx(len(x) / len(y) * (entropy_after(np.inf) - least))
        sizes = [sum(x <= column["cut"]), sum(x > column["cut"]), len(y) - len(x)]
        assert column["split_info"] == pytest.approx(entropy(sizes, base=2))


@pytest.mark.parametrize("algorithm", ESTIMATORS)
@pytest.mark.parametrize("table", ["lenses", "labor", "vote", "iris"])
def test_where_reaches_every_node_of_the_real_tree(example, table, algorithm):
    X, y = example(table)
    exported = json.loads(ESTIMATORS[algorithm].fit(X, y).export("json"))
    nodes, ways = exported["trees"][0]["nodes"], {0: []}
    for number, node in enumerate(nodes):
        if node["weight"] == 0:
            continue
        found = weald.gains(X, y, where=ways[number], share_missing=algorithm == "c45")
        assert found.rows == pytest.approx(node["weight"])
        if "split" in node:
            name = exported["features"][node["split"]["feature"]]["name"]
            assert found.choices[algorithm]["column"] == name
            for child in node["children"]:
                ways[child] = [*ways[number], f"{name} {nodes[child]['condition']}"]


def test_weights_count_as_repeated_rows(example):
    X, y = example("weather_numeric")
    weights = np.arange(len(y)) % 3
    repeats = X.index.repeat(weights)
    pd.testing.assert_frame_equal(
        weald.gains(X, y, sample_weight=weights).to_pandas(),
        weald.gains(X.loc[repeats], y[repeats]).to_pandas(),
    )


def test_constant_and_empty_columns_have_no_gain():
    X = pd.DataFrame({"same": 1.0, "empty": np.nan, "word": "a"}, index=range(4))
    found = weald.gains(X, ["p", "q", "p", "q"])
    assert found.to_pandas()["gain_ratio"].tolist() == [0, 0, 0]
    assert found.to_pandas()["conditional_entropy"].tolist() == [1, 1, 1]
    assert str(found).count("makes a leaf") == 3


def test_the_command_gives_the_same_figures(run, data, example):
    printed = run("gains", data / "credit_g.csv", "--where", "duration > 20", "--json").stdout
    found = weald.gains(*example("credit_g"), where="duration > 20")
    columns = json.loads(printed)["columns"]
    assert {column.pop("name"): column for column in columns} == found.columns


def test_chinese_text_lines_up(run, tmp_path):
    table = "天气,wind,出门\n晴,强,是\n晴,弱,是\n雷阵雨,强,否\n雷阵雨,弱,否\n多云,弱,是\n"
    (tmp_path / "t.csv").write_text(table, "utf-8")
    lines = run("gains", tmp_path / "t.csv").stdout.splitlines()
    starts = [line.partition("values")[0] for line in lines if "values" in line]
    widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in s) for s in starts]
    assert len(widths) == 2
    assert widths[0] == widths[1]
    assert "天气 = 晴" in run("gains", tmp_path / "t.csv", "--branches").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--where", "outlook = foggy"], 2, "foggy"),
        (["--where", "colour = red"], 2, "colour"),
        (["--where", "humidity > 500"], 1, "no row is left"),
        (["--target", "humidity", "--task", "regression"], 1, "classes"),
    ],
)
def test_refusals_name_the_cause(run, data, arguments, status, words):
    assert words in run("gains", data / "weather_numeric.csv", *arguments, status=status).stderr
