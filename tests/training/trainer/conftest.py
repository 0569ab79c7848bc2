import pytest


@pytest.fixture
def pictures():
    """For a test that looks at what a run draws."""


@pytest.fixture(autouse=True)
def _no_pictures(request, monkeypatch):
    """Drawing takes longer than a small run does."""
    if "pictures" not in request.fixturenames:
        monkeypatch.setattr("oldmaid_training.reports.curve.draw", lambda *_: b"picture")
