"""Fixtures for the example tables and for the command.

The command is WEALD_COMMAND if that is set, or else the `weald` on the path.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """The folder of example tables: `data / "iris.csv"`."""
    return ROOT / "examples" / "data"


@pytest.fixture(scope="session")
def example(data):
    """`X, y = example("iris")`, as a pandas frame and its last column."""
    import pandas as pd

    def read(name):
        frame = pd.read_csv(
            data / f"{name}.csv",
            keep_default_na=False,
            na_values=["", "?"],
        )
        return frame.iloc[:, :-1], frame.iloc[:, -1]

    return read


@pytest.fixture(scope="session")
def command():
    """The path of the `weald` program."""
    path = shutil.which(os.environ.get("WEALD_COMMAND", "weald"))
    if path is None:
        pytest.fail("no weald command: put it on the path, or set WEALD_COMMAND")
    return str(Path(path).absolute())


@pytest.fixture(scope="session")
def run(command):
    """`run("show", model).stdout`: runs the command, and checks its exit status."""

    def run_command(*arguments, status=0, encoding="utf-8", **options):
        result = subprocess.run(
            [command, *map(str, arguments)], capture_output=True, encoding=encoding, **options
        )
        assert result.returncode == status, result.stderr
        return result

    return run_command


@pytest.fixture
def run_examples(root, tmp_path, monkeypatch):
    """Runs the Python blocks of a page under docs/ in turn, in a folder that has `examples`."""

    def run_page(name, first=0):
        (tmp_path / "examples").symlink_to(root / "examples")
        monkeypatch.chdir(tmp_path)
        page = (root / "docs" / name).read_text()
        blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[first:]
        assert blocks
        names = {}
        for block in blocks:
            exec(block, names)
        return names

    return run_page


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, which keeps its console's messages."""
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,900"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
