"""How `make` finds its virtual environment. These stop short of installing anything."""

import shutil
import subprocess
import sys

import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow  # each new environment takes seconds


@pytest.fixture
def checkout(tmp_path):
    (folder := tmp_path / "checkout").mkdir()
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".ci"):
        (shutil.copytree if name == ".ci" else shutil.copy)(ROOT / name, folder / name)
    return folder


def make(folder, python=sys.executable, venv=".venv"):
    command = ["make", f"{venv}/.installed", f"VENV={venv}", f"PYTHON={python}", "INSTALL=true"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("minor", "refused"), [(10, True), (11, False), (15, False), (16, True)])
def test_a_python_that_the_pins_do_not_fit_is_refused_at_once(checkout, minor, refused):
    python = checkout / "python"
    python.write_text(f"""#!/bin/sh
        [ "$1" = --version ] && echo Python 3.{minor}.2 && exit
        [ "$1" = -m ] && mkdir "$3" && exit
        {sys.executable} -c "import sys; sys.version_info = 3, {minor}, 2; $2"
    """)
    python.chmod(0o755)
    said = make(checkout, python).stderr
    assert (f"on Python 3.11 to 3.15, and {python} is Python 3.{minor}.2" in said) == refused
    assert (checkout / ".venv").exists() != refused


def test_a_missing_python_is_named(checkout):
    assert "absent is not found" in make(checkout, "absent").stderr


def test_a_broken_environment_is_made_again_and_a_sound_one_is_kept(checkout):
    (checkout / ".venv/bin").mkdir(parents=True)
    (checkout / ".venv/bin/python").symlink_to("a-python-that-was-removed")
    (checkout / ".venv/.installed").touch()
    assert "made again" in make(checkout).stdout
    (checkout / ".venv/own").touch()
    assert "Installing" in make(checkout).stdout  # the stamp is there, but the packages are not
    assert (checkout / ".venv/own").exists()
    moved = checkout.rename(checkout.with_name("moved"))
    assert "made again" in make(moved).stdout
    assert subprocess.run([moved / ".venv/bin/pip", "--version"]).returncode == 0


def test_a_folder_that_is_no_environment_is_never_removed(checkout):
    (checkout / "mine").mkdir()
    (checkout / "mine/notes").touch()
    make(checkout, python="true", venv="mine")
    assert (checkout / "mine/notes").exists()
