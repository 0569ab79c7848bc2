"""The manual's examples run, and its links lead somewhere."""

import io
import itertools
import re
import shlex
import tomllib
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from oldmaid.rules.rule_sets import RULE_SETS
from oldmaid_training.config.table import TableConfig
from oldmaid_training.config.training import TRAINING_KEYS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LIBRARIES = ROOT / "docs" / "libraries.md"  # needs optional packages: tests/libraries runs it
EVERY_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
SMALLER = {
    "train": ["--set", "tables=64", "--set", "eval_rounds=100", "--seconds", "0.01"],
    "bench": ["--rounds", "200"],
    "exploit": ["--set", "tables=64", "--set", "eval_rounds=100", "--seconds", "0.01"],
    "serve": ["--port", "0"],
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if p != LIBRARIES], ids=lambda page: page.name)
def test_examples(page, command, monkeypatch):
    run_examples(page, command, monkeypatch)


def run_examples(page, command, monkeypatch):
    Path("configs").symlink_to(ROOT / "configs")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("uvicorn.Server.main_loop", AsyncMock())  # it starts, and stops at once
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.M | re.S):
        if language == "python":
            if saved_as := re.match(r"# (\w+\.py)\n", block):
                Path(saved_as[1]).write_text(block)
            exec(compile(block, page.name, "exec"), {"__name__": "example"})
        for line in block.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":
                assert f"\n{arguments[0]}:" in text_of("Makefile")
            else:
                assert program == "oldmaid"
                assert command(*arguments, *SMALLER.get(arguments[0], ())).out


@EVERY_PAGE
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_setting_and_rule_set_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    for name in {*TableConfig.KEYS, *TRAINING_KEYS, *RULE_SETS}:
        assert f"`{name}`" in manual


def test_the_diagram_matches_the_folders_and_the_layers():
    diagram = re.search(r"```text\n(.*?)```", text_of("docs/architecture.md"), re.S)[1]
    contracts = tomllib.loads(text_of("pyproject.toml"))["tool"]["importlinter"]["contracts"]
    layers = {one["containers"][0]: one["layers"] for one in contracts if "containers" in one}
    for folder, block in re.findall(r"^(\S+)\n((?: .*\n)+)", diagram, re.M):
        lines = [re.split(r" {3,}", line.strip())[0].split() for line in block.splitlines()]
        drawn = [" | ".join(names).replace("/", "") for names in lines]
        assert drawn == layers.pop(Path(folder).name)
        for name in itertools.chain(*lines):
            assert (ROOT / folder / (name + ("__init__.py" if "/" in name else ".py"))).is_file()
    assert not layers
