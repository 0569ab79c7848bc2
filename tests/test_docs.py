"""The manual's examples run, and its links lead somewhere."""

import doctest
import importlib
import inspect
import io
import itertools
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

import oldmaid
import oldmaid_agents
from oldmaid.rules.rule_sets import RULE_SETS
from oldmaid_training.config.table import TableConfig
from oldmaid_training.config.training import TRAINING_KEYS

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
LIBRARIES = ROOT / "docs" / "libraries.md"  # needs optional packages: tests/libraries runs it
# A sweep starts a process for each run, and each local reply of suite 3 practises first.
LONG = [ROOT / "docs" / name for name in ("bluffing.md", "how-to/sweep.md", "suites.md")]
EVERY_PAGE = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
_FEW_TABLES = ["--set", "tables=64", "--set", "eval_rounds=100"]
_TRAINING = [*_FEW_TABLES, "--seconds", "0.01"]
SMALLER = {
    "train": _TRAINING,
    "exploit": _TRAINING,
    "sweep": ["--seeds", "1", "--steps", "10000", "--rounds", "100"],
    "bench": ["--rounds", "200"],
    "profile": ["--rounds", "200"],
    "suite": ["--rounds", "40"],
    "serve": ["--port", "0"],
}
PUBLIC = ["oldmaid", "oldmaid.sb3", "oldmaid_agents", "oldmaid_training"]
PUBLIC += ["oldmaid_training.evaluation", *["oldmaid.openspiel"] * bool(find_spec("pyspiel"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=pytest.mark.slow if page in LONG else ())
        for page in PAGES
        if page != LIBRARIES
    ],
)
def test_examples(page, command, monkeypatch, chat_server):
    run_examples(page, command, monkeypatch)


def run_examples(page, command, monkeypatch):
    Path("configs").symlink_to(ROOT / "configs")
    if page.name == "people.md":  # nobody plays at its table, so this stands for their round
        Path("rounds").mkdir()
        shutil.copy(ROOT / "tests/fixtures/replay-format-3.json", "rounds")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("uvicorn.Server.main_loop", AsyncMock())  # it starts, and stops at once
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text_of(page), re.M | re.S):
        if language == "python":
            if saved_as := re.match(r"# (\w+\.py)\n", block):
                Path(saved_as[1]).write_text(block)
            exec(compile(block, page.name, "exec"), {"__name__": "example"})
        if saved_as := language == "toml" and re.match(r"# (\w+\.toml)\n", block):
            Path(saved_as[1]).write_text(block)
        for line in block.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":
                assert f"\n{arguments[0]}:" in text_of("Makefile")
            elif program != "source":
                assert program == "oldmaid"
                smaller = () if "--summary" in arguments else SMALLER.get(arguments[0], ())
                if arguments[0] == "train" and "--steps" in arguments:  # a run has one budget
                    smaller = [*_FEW_TABLES, "--steps", "2000"]
                if "--replays" in arguments or "--transcript" in arguments:
                    smaller = ("--rounds", "2") * ("--rounds" in arguments)
                assert command(*arguments, *smaller).out


@EVERY_PAGE
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_setting_and_rule_set_is_in_the_manual():
    manual = "".join(map(text_of, MANUAL))
    for name in {*TableConfig.KEYS, *TRAINING_KEYS, *RULE_SETS}:
        assert f"`{name}`" in manual


def test_the_diagram_matches_the_folders_and_the_layers():
    diagram = re.search(r"```text\n(.*?)```", text_of("docs/architecture.md"), re.S)[1]
    contracts = tomllib.loads(text_of("pyproject.toml"))["tool"]["importlinter"]["contracts"]
    layers = {one["containers"][0]: one["layers"] for one in contracts if "containers" in one}
    for folder, block in re.findall(r"^(\S+)\n((?: .*\n)+)", diagram, re.M):
        lines = [re.split(r" {3,}", line.strip())[0].split() for line in block.splitlines()]
        drawn = [" | ".join(names).replace("/", "") for names in lines]
        assert drawn == layers.pop(".".join(Path(folder).parts[1:]))
        for name in itertools.chain(*lines):
            assert (ROOT / folder / (name + ("__init__.py" if "/" in name else ".py"))).is_file()
    assert not layers


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_name_is_in_the_reference_with_its_arguments_and_true_examples(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        thing = getattr(module, name)
        assert f"::: {package}.{name}\n" in text_of("docs/api.md")
        assert thing.__doc__
        own = vars(thing).get("__init__") if inspect.isclass(thing) else thing
        if inspect.isfunction(own) and own.__module__ == thing.__module__:
            for argument in inspect.signature(own).parameters.keys() - {"self"}:
                assert f"{argument}: " in thing.__doc__, name
        names = {"oldmaid": oldmaid, "oldmaid_agents": oldmaid_agents}
        examples = doctest.DocTestParser().get_doctest(thing.__doc__, names, name, None, None)
        assert not doctest.DocTestRunner().run(examples).failed


def test_every_entry_of_the_reference_has_a_line_that_reads_without_building_it():
    page = text_of("docs/api.md")
    assert re.findall(r"^\| `(\S+)` \|", page, re.M) == re.findall(r"^::: (\S+)", page, re.M)


def test_the_reference_of_the_commands_is_what_make_docs_writes(tmp_path):
    arguments = re.search(r"\$\(BIN\)/typer (.*) docs/commands.md", text_of("Makefile"))[1].split()
    subprocess.run([sys.executable, "-m", "typer", *arguments, tmp_path / "new.md"], check=True)
    assert text_of("docs/commands.md") == text_of(tmp_path / "new.md")


def test_the_paths_that_contributors_are_sent_to_exist():
    paths = re.findall(r"`([\w/.]+\.(?:py|md|toml|txt))`", text_of("CONTRIBUTING.md"))
    assert len(paths) > 10
    assert [path for path in paths if not (ROOT / path).exists()] == []
