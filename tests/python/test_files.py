"""Files as people save them, through the command. The C++ tests cover each rule by itself."""

import csv
import gzip
import io
import json
import re
import resource
import zipfile

import pytest


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def spelled(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def european(rows):
    commas = [[re.sub(r"(?<=\d)\.(?=\d)", ",", cell) for cell in row] for row in rows]
    return ("\ufeffPrices\r\n\r\n" + spelled(commas, delimiter=";") + ";;;\r\n").encode()


def untidy(rows):
    header, first, *rest = rows
    changed = [[name.upper() for name in header], [f" {cell} " for cell in first], [], *rest]
    return spelled([[*row, ""] for row in changed], delimiter="|", quoting=csv.QUOTE_ALL).encode()


FORMS = {
    "european": european,
    "untidy": untidy,
    "gzip": lambda rows: gzip.compress(spelled(rows, delimiter="\t", lineterminator="\r").encode()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("table", ["credit_g", "diamonds"])
def test_a_variant_trains_and_predicts_as_the_clean_file(run, data, tmp_path, table, form):
    clean, variant = data / f"{table}.csv", tmp_path / "variant"
    variant.write_bytes(FORMS[form](rows_of(clean.read_text())))

    def predictions(trained_on, asked):
        run("train", trained_on, "-o", tmp_path / "model", "--trees", 3, "--no-score")
        with asked.open("rb") as source:
            output = run("predict", tmp_path / "model", "-", stdin=source).stdout
        return [row[-1] for row in rows_of(output)]

    expected = predictions(clean, clean)
    assert predictions(variant, clean) == expected
    assert predictions(clean, variant) == expected


def test_a_pipe_is_read_again_for_a_late_surprise(run):
    text = "x;y\n" + "1;some text to fill the first batches\n" * 150_000 + "2,5;b\n"
    column = json.loads(run("columns", "-", "--json", input=text).stdout)["columns"][0]
    assert (column["type"], column["max"]) == ("numeric", 2.5)


def test_names_and_labels_stay_text(run, tmp_path):
    labels = ["=1+1", "007", "7", "a,\"b\"\n& <c> 'd' \\ */ %", "</script>", "西瓜"]
    rows = [["@x", "y"], *([n, label] for n, label in enumerate(labels) for _ in range(2))]
    (tmp_path / "in.csv").write_text(spelled(rows), encoding="utf-8")
    model = tmp_path / "model"
    run("train", tmp_path / "in.csv", "-o", model, "--algorithm", "cart")

    raw = run("predict", model, tmp_path / "in.csv", "--raw").stdout
    assert [row[-1] for row in rows_of(raw)[1::2]] == labels
    guarded = run("predict", model, tmp_path / "in.csv").stdout
    assert rows_of(guarded)[:2] == [["'@x", "y", "prediction"], ["0", "'=1+1", "'=1+1"]]
    again = run("predict", model, "-", "--raw", input=guarded).stdout
    assert [row[:3] for row in rows_of(again)] == rows_of(raw)


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", b" " * 64_000_000)
    return packed.getvalue()


BOMBS = {
    "rows": lambda: gzip.compress(b"a,b\n") + gzip.compress(b"0,0\n" * 1_000_000) * 2000,
    "one line": lambda: gzip.compress(b"x" * 4_000_000) * 2000,
    "workbook": zip_bomb,
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_within_caps(run, tmp_path, bomb):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    (tmp_path / "bomb").write_bytes(BOMBS[bomb]())
    result = run("columns", tmp_path / "bomb", "--threads", 2, status=1, preexec_fn=cap)
    assert "limit" in result.stderr
