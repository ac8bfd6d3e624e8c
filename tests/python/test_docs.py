"""The README, docs/command.md and docs/cpp.md say what is so, and all links lead somewhere."""

import re
import shlex

import pytest


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture
def checkout(root, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/command.md"])
def test_the_commands_run(run, root, checkout, page):
    lines = re.findall(r"^weald (.*)", "".join(blocks(root / page, "sh")), re.M)
    assert len(lines) >= 5
    for line in lines:
        run(*shlex.split(line, comments=True))


def test_the_readme_python_runs(run, root, checkout):
    (code,) = blocks(root / "README.md", "python")
    exec(code, {})
    assert "prediction" in run("predict", "credit.weald", "examples/data/credit_g.csv").stdout


def test_the_cpp_examples_are_the_ones_that_are_built(root):
    sources = sorted((root / "examples/embedding").glob("*.cpp"))
    assert blocks(root / "docs/cpp.md", "cpp") == [source.read_text() for source in sources]


@pytest.mark.parametrize("name", ["train", "predict"])
def test_every_option_is_documented(run, root, name):
    pages = (root / "docs/command.md").read_text() + (root / "docs/files.md").read_text()
    flags = set(re.findall(r"--[a-z-]+", run(name, "--help").stdout))
    assert flags - set(re.findall(r"--[a-z-]+", pages)) == set()


def test_links_lead_to_files(root):
    broken = [
        f"{page.name}: {link}"
        for page in [root / "README.md", *root.glob("docs/*.md")]
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
        if not (page.parent / link).exists()
    ]
    assert broken == []
