"""Names in any script are taken, and can be read in pictures."""

import warnings

import pytest
from fontTools.ttLib import TTFont

from oldmaid import InputError, Rules
from oldmaid.errors import printable
from oldmaid.rendering import card_art, fonts
from oldmaid_training.reports import curve

SPELT_WITH_INVISIBLES = [
    "\U0001f469\u200d\U0001f33e",  # a farmer
    "\u0645\u06cc\u200c\u0631\u0648\u0645",  # Persian
    "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",  # the flag of Wales
]


@pytest.mark.parametrize("name", SPELT_WITH_INVISIBLES)
def test_a_name_may_hold_joiners(name):
    assert Rules(name=name, pictures=[[name, name], ["Flea"]]).name == printable(name) == name


@pytest.mark.parametrize("name", ["\u200d", "a\u202eb", "a\x9bb", "a\u200bb", " "])
def test_a_name_that_hides_or_drives_the_terminal_is_refused(name):
    with pytest.raises(InputError, match="printable characters"):
        Rules(name=name, joker=True)


@pytest.fixture(params=[False, True], ids=["no font", "a font"])
def chinese_font(request, tmp_path_factory, monkeypatch):
    """The machine has no font but, perhaps, one that draws two Chinese characters as letters."""
    files = []
    if request.param:
        font = TTFont(fonts.REGULAR)
        for table in font["cmap"].tables:
            if table.isUnicode():
                table.cmap |= {ord("猫"): "A", ord("狗"): "B"}
        font.save(file := tmp_path_factory.mktemp("fonts") / "chinese.ttf")
        files = [str(file)]
    monkeypatch.setattr(fonts, "installed", lambda: files)
    yield files
    fonts.legible.cache_clear()
    card_art.card.cache_clear()


def test_chinese_names_are_told_apart_in_pictures(chinese_font):
    expected = ("猫", *chinese_font) if chinese_font else ("<732B>", fonts.BOLD)
    assert fonts.legible("猫", fonts.BOLD) == expected
    assert card_art.card("猫").tobytes() != card_art.card("狗").tobytes()
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each box
        curve.draw([curve.Panel("rate", [curve.Curve("狗", [1, 2], [0.5, 0.4])])], "猫")
