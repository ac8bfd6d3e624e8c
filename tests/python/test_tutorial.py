"""docs/tutorial.md prints what it says. In its output, a line `...` stands for any lines."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def page(root, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    return (root / "docs" / "tutorial.md").read_text("utf-8")


def test_commands(page, command):
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    assert len(steps) > 10
    environment = os.environ | {"PATH": f"{Path(command).parent}:{os.environ['PATH']}"}
    for line, expected in steps:
        printed = subprocess.check_output(line, shell=True, env=environment, encoding="utf-8")
        pattern = r"(?:.*\n)*?".join(map(re.escape, expected.split("...\n")))
        assert re.fullmatch(pattern, printed), f"$ {line}\n{printed}"


def test_python(page):
    session = doctest.DocTestParser().get_doctest(page, {}, "tutorial", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted > 0
    assert failed == 0
